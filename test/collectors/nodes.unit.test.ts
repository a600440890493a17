import { expect, test } from 'vitest';
import { nodes } from '../../lib/collectors/nodes/index.ts';
import { entriesFor, judgeNode } from '../../lib/collectors/nodes/judge.ts';
import { nodeSchema } from '../../lib/kube/objects/node.ts';
import { ago, node, type NodeOptions } from '../support/fixtures/index.ts';
import { brief, NOW, served, settingsOf, stopClock } from './judge.ts';

stopClock();

/** The condition types that go, or why none does. */
function judge(options: NodeOptions, version: string | undefined, conditions?: object[]) {
  const entries = entriesFor(settingsOf({ nodes: { conditions } }).nodes, version);
  const verdict = judgeNode(nodeSchema.parse(served(node('n', options))), entries, NOW);
  return verdict.decision === 'change' ? verdict.conditions : brief(verdict);
}
const NONE = 'keep NoStaleCondition';

test.each([
  ['v1.12.10', NONE],
  ['v1.13.0', ['OutOfDisk']],
  ['v1.13.0-eks-1a2b3c', ['OutOfDisk']],
  ['v1.13.3+k3s1', ['OutOfDisk']],
  ['v1.13.4-eks-1a2b3c', NONE],
  ['v1.34.1', NONE],
  ['unknown', NONE],
  [undefined, NONE],
])('by default, OutOfDisk on server %s: %s', (version, expected) => {
  expect(judge({ conditions: [{ type: 'OutOfDisk', heartbeat: '1s' }] }, version)).toEqual(expected);
});

test.each([
  ['23h59m59s', NONE],
  ['1d', NONE],
  ['1d1s', ['Old']],
  [undefined, NONE],
])('a heartbeat %s ago against one day: %s', (heartbeat, expected) => {
  const entries = [{ type: 'Old', heartbeatOlderThan: '1d' }];
  expect(judge({ conditions: [{ type: 'Old', heartbeat }] }, 'v1.34.0', entries)).toEqual(expected);
});

test.each([
  ['v1.34.0', '2d', ['Old']],
  ['v1.34.0', '1h', NONE],
  ['v1.29.0', '2d', NONE],
])('an entry with both needs both: %s, %s', (version, heartbeat, expected) => {
  const entries = [{ type: 'Old', versions: '>=1.30', heartbeatOlderThan: '1d' }];
  expect(judge({ conditions: [{ type: 'Old', heartbeat }] }, version, entries)).toEqual(expected);
});

test.each([
  ['its first condition went stale', { heartbeatOlderThan: '1d' }, '2d'],
  ['the last heartbeat of an obsolete condition', { versions: '>=1.30' }, '3d'],
])('a node is litter since %s', (_, entry, age) => {
  const conditions = [
    { type: 'A', heartbeat: '2d' },
    { type: 'B', heartbeat: '3d' },
  ];
  const settings = settingsOf({ nodes: { conditions: conditions.map(({ type }) => ({ type, ...entry })) } }).nodes;
  const judged = nodeSchema.parse(served(node('n', { conditions })));
  expect(judgeNode(judged, entriesFor(settings, 'v1.34.0'), NOW)).toMatchObject({ since: Date.parse(ago(age)) });
});

test('only listed conditions that are stale go, each once', () => {
  const conditions = Object.entries({ A: '2d', B: '1m', C: '2d', Unlisted: '2d' }).map(([type, heartbeat]) => ({
    type,
    heartbeat,
  }));
  const entries = ['A', 'A', 'B', 'C', 'Absent'].map((type) => ({ type, heartbeatOlderThan: '1d' }));
  expect(judge({ conditions }, 'v1.34.0', entries)).toEqual(['A', 'C']);
});

test.each([
  [undefined, 'v1.34.0', []],
  [undefined, undefined, []],
  [undefined, 'v1.13.1', ['list', 'patch']],
  [[{ type: 'Old', heartbeatOlderThan: '1d' }], undefined, ['list', 'patch']],
])('entries %j on server %s need the rights %j', (conditions, version, verbs) => {
  expect(nodes.rights([settingsOf({ nodes: { conditions } }).nodes], version).map(({ verb }) => verb)).toEqual(verbs);
});
