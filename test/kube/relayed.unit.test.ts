import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { Failure } from '../../lib/base/errors.ts';
import { NetworkAllowance } from '../../lib/kube/allowance.ts';
import { KubeClient } from '../../lib/kube/client.ts';
import { PODS } from '../../lib/kube/objects/resources.ts';
import { watchBriefly } from '../../lib/kube/watch.ts';

/** A client whose invocations Lambda holds up for `waitMs`, and whose relay then gives this reply. */
function clientOf(reply: object, waitMs = 0) {
  const invoke = async () => {
    await sleep(waitMs);
    return { fate: 'returned', payload: JSON.stringify({ now: Date.now(), ...reply }) } as const;
  };
  const endpoint = {
    server: 'https://cluster.invalid',
    relay: { open: async () => ({ invoke, close: () => {} }), hints: { redeploy: 'redeploy', blocked: 'admit it' } },
    credentials: async () => ({ headers: {}, tls: { ca: 'ca' } }),
    hints: { unauthorized: async () => '', unreachable: '' },
  };
  const { signal } = new AbortController();
  return new KubeClient(endpoint, {
    concurrency: 1,
    requestTimeout: 'disabled',
    allowance: new NetworkAllowance(),
    signal,
  });
}

test.each([
  [5, undefined],
  [1000, '5'],
])('a watch that the server held for %i ms gives %j, however long Lambda took', async (tookMs, expected) => {
  const reply = { outcome: 'answered', status: 200, headers: { 'content-type': 'application/json' }, body: '', tookMs };
  expect(
    await watchBriefly(clientOf(reply, 950), PODS, { signal: undefined }, { resourceVersion: '5', onChange() {} }),
  ).toEqual(expected);
});

const event = (type: string, resourceVersion?: string) =>
  JSON.stringify({ type, object: { metadata: { resourceVersion } } });

test.each([
  ['a bookmark', event('BOOKMARK', '9'), '9'],
  ['an error', event('ERROR'), undefined],
  ['half a line', event('ADDED', '9').slice(0, -3), undefined],
])(
  'a watch that ends with %s tells its changes in order, and a version only if they are all',
  async (_, last, expected) => {
    const body = Buffer.from([event('ADDED', '6'), event('DELETED', '7'), last].join('\n')).toString('base64');
    const reply = {
      outcome: 'answered',
      status: 200,
      headers: { 'content-type': 'application/json' },
      body,
      tookMs: 1000,
    };
    const told: unknown[] = [];
    const onChange = ({ metadata }, isDeleted) => void told.push([metadata.resourceVersion, isDeleted]);
    expect(await watchBriefly(clientOf(reply), PODS, { signal: undefined }, { resourceVersion: '5', onChange })).toBe(
      expected,
    );
    expect(told).toEqual([
      ['6', false],
      ['7', true],
    ]);
  },
);

test('a connection that gets no answer is put down to a security group', async () => {
  const reply = { outcome: 'failed', wasSent: false, code: 'ETIMEDOUT', message: 'no answer within 5s' };
  const failure = await clientOf(reply)
    .request({ path: '/version', expect: z.unknown() })
    .catch((error) => error);
  expect([failure instanceof Failure, failure.hint]).toEqual([true, 'admit it']);
});
