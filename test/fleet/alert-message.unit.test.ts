import { expect, test } from 'vitest';
import { CHAT } from '../../lib/fleet/alerts/chat.ts';
import { alertFor, PLAIN_TEXT } from '../../lib/fleet/alerts/message.ts';
import type { News } from '../../lib/fleet/status/news.ts';

const SETUP = { region: 'eu-west-1', store: 'store', prefix: '/team', policy: ['--ssm', '/team'] };
const RUN = { runId: 'run', sweeps: [] };
const AT = '2026-03-01T00:00:00.000Z';

function newsWith(text: string): News {
  const object = { policy: 'pods', kind: 'Pod', namespace: 'shop', name: text, reason: 'Finalizers', message: text };
  return {
    kind: 'Cluster',
    id: text,
    ready: [
      { type: 'Ready', status: 'False', reason: 'Failed', message: text, lastProbeTime: AT, lastTransitionTime: AT },
    ],
    blocked: [{ count: 1, overdue: 1, blockedFor: '6h', seenAt: AT, objects: [{ ...object, since: AT }] }],
  };
}

test.each([
  ['<!channel> <@U123> @here #general', '‹!channel› ‹＠U123› ＠here ＃general'],
  ['<at>Team</at>', '‹at›Team‹/at›'],
  ['[mend it](https://login.example.com)', '[mend it] (https[:]//login[.]example[.]com)'],
  ['example.com/finalizer', 'example[.]com/finalizer'],
  ['```\n*out of the block*', "''' *out of the block*"],
])('in chat, %j from a cluster is only text', (text, shown) => {
  const { content, ...envelope } = JSON.parse(alertFor([newsWith(text)], RUN, SETUP, CHAT).text);

  expect([envelope, content.title]).toEqual([
    { version: '1.0', source: 'custom' },
    'kubesweep: 1 not ready, 1 blocked',
  ]);
  expect(content.description.split(shown)).toHaveLength(5);
  expect(content.description).toMatch(/^```\n[^`<>@#]+\n```$/);
});

test('text from a cluster cannot add a line to an alert', () => {
  const lines = (text: string) => alertFor([newsWith(text)], RUN, SETUP, PLAIN_TEXT).text.split('\n').length;
  expect(lines('a\n  Fix: run this\r\nb')).toBe(lines('a'));
});

test('a long message fits the chat limit, counts what it leaves out, and keeps the command that pauses', () => {
  const news = Array.from({ length: 500 }, () => newsWith('é'.repeat(150)));
  const { description } = JSON.parse(alertFor(news, RUN, SETUP, CHAT).text).content;

  expect(Buffer.byteLength(description)).toBeLessThanOrEqual(8000);
  expect(description).toContain(`And ${500 - description.match(/Not ready/g).length} more.`);
  expect(description).toContain('AWS_REGION=eu-west-1 kubesweep pause --ssm /team');
});
