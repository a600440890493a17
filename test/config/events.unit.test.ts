import { describe, expect, it } from 'vitest';
import { parseEvent } from '../../lib/config/event.ts';
import { problemsOf } from './read.ts';

const RULE = {
  version: '0',
  id: 'a1',
  source: 'aws.events',
  'detail-type': 'Scheduled Event',
  account: '111111111111',
  time: '2026-01-01T00:00:00Z',
  region: 'eu-west-1',
  resources: ['arn:aws:events:eu-west-1:111111111111:rule/sweep'],
  detail: {},
};
const WHOLE = { mode: 'plan', clusters: ['prod'], namespaces: ['shop'], policies: ['pods', 'nodes'] };

describe('an event', () => {
  it.each([
    ['nothing', undefined, {}],
    ['null', null, {}],
    ['{}', {}, {}],
    ["a rule's", RULE, {}],
    ["Scheduler's", { ...RULE, source: 'aws.scheduler', detail: '{}' }, {}],
    [
      'a parameter change',
      { ...RULE, source: 'aws.ssm', 'detail-type': 'Parameter Store Change', detail: { name: '/kubesweep/policy' } },
      { mode: 'plan' },
    ],
    ['every key', WHOLE, WHOLE],
    ['typed loosely', { mode: 'Apply', namespaces: [2024] }, { mode: 'apply', namespaces: ['2024'] }],
  ])('is taken: %s', (_, event, meaning) => {
    expect(parseEvent(event)).toEqual(meaning);
  });

  it.each([
    [{ dryRun: true }, /event.dryRun: unknown key/],
    [{ key1: 'value1', key2: 'value2', key3: 'value3' }, /event.key1: .*event.key2: .*event.key3: /s],
    [{ namespace: ['shop'] }, /did you mean "namespaces"/],
    [JSON.parse('{"__proto__": {"mode": "plan"}}'), /event.__proto__: unknown key/],
    [{ mode: 'dry' }, /event.mode: expected plan or apply/],
    [{ clusters: 'prod' }, /event.clusters: expected a list/],
    [{ namespaces: [] }, /event.namespaces: the list is empty/],
    [{ namespaces: null }, /event.namespaces: expected a list/],
    [{ policies: ['secrets'] }, /event.policies\[0\]: expected pods or revisions or nodes/],
    ['{"mode": "plan"}', /event: expected a map/],
    [[], /event: expected a map/],
    [{ ...RULE, mode: 'plan' }, /only a plain Scheduled Event/],
    [{ ...RULE, namespace: 'shop' }, /only a plain Scheduled Event/],
    [{ ...RULE, detail: { mode: 'plan' } }, /only a plain Scheduled Event/],
    [{ ...RULE, source: 'aws.ec2' }, /only a plain Scheduled Event/],
  ])('is refused, with an example that is valid: %j', (event, problem) => {
    const message = problemsOf(() => parseEvent(event)).join('\n');
    expect(message).toMatch(problem);
    const example: unknown = JSON.parse(/\{"mode.*\}$/.exec(message)?.[0] ?? '');
    expect(parseEvent(example)).toEqual(example);
  });
});
