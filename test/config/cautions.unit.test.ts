import { describe, expect, test } from 'vitest';
import { futileLayers } from '../../lib/config/advice.ts';
import { cautionsOf } from '../../lib/config/cautions.ts';
import { parameters, policy } from './read.ts';

const messagesOf = (problems) => problems.map(({ message }) => message);
const cautions = (text) => messagesOf(cautionsOf(policy(text)));

test.for([
  ['dead: {ownerKinds: [Deployment]}', /Deployment in pods.dead.ownerKinds matches no pod.*ReplicaSet/],
  ['dead: {ownerKinds: ["Deploy*"]}', /Deploy\* in pods.dead.ownerKinds matches no pod/],
  ['dead: {ownerKinds: [Replicasets]}', /the kind is spelt ReplicaSet/],
  ['dead: {rules: [{ownerKinds: [CronJob], after: disabled}]}', /CronJob in pods.dead.rules\[0\].ownerKinds.* Job/],
  ['stuck: {ownerKinds: [Deployment]}', /Deployment in pods.stuck.ownerKinds/],
  ['failing: {ownerKinds: [Deployment]}', /Deployment in pods.failing.ownerKinds/],
  ['failing: {reasons: [CrashLoopBackOff, OOMKilled]}', /OOMKilled in pods.failing.reasons/],
  ['stuck: {ownerKinds: [StatefulSet]}', /StatefulSet in pods.stuck.ownerKinds/],
  ['stuck: {ownerKinds: ["*Set"]}', /\*Set, which matches StatefulSet/],
  ['stuck: {ownerKinds: ["*"]}', /\*, which matches StatefulSet/],
  ['dead: {reasons: [Evicted, OOMKilled]}', /OOMKilled in pods.dead.reasons.*container's reason/],
  ['dead: {reasons: [Error]}', /Error in pods.dead.reasons/],
  ['dead: {reasons: ["OOM*"]}', /OOM\* in pods.dead.reasons/],
  ['dead: {reasons: ["Init:Error"]}', /Init:Error in pods.dead.reasons/],
] as const)('pods: {%s} is warned of in each layer that says it', ([pods, warning]) => {
  const layer = `pods: {${pods}}`;
  const config = parameters({
    policy: `{${layer}, overrides: [{match: {name: a}, ${layer} }, {match: {name: b}, pods: {mode: plan} }]}`,
    'clusters/prod': layer,
  });
  const messages = messagesOf(cautionsOf(config));

  expect(messages.map((message) => message.split(': ')[0])).toEqual([
    '/kubesweep/policy',
    '/kubesweep/policy overrides[0]',
    '/kubesweep/clusters/prod',
  ]);
  expect(messages).toEqual(Array(3).fill(expect.stringMatching(warning)));
});

test.for([
  '{}',
  'pods: {dead: {ownerKinds: ["*", Job, StatefulSet, SparkApplication, Workflow, "*Job"]}}',
  'pods: {dead: {reasons: ["*", "*Error", DeadlineExceeded]}}',
])('%s draws no caution', (text) => {
  expect(cautions(text)).toEqual([]);
});

describe('a list that replaces another', () => {
  const KEEP = '{labels: {role: driver}, after: disabled}';
  const SWEEP = '{phase: Succeeded, after: 1m}';
  const rules = (...each) => `pods: {dead: {rules: [${each.join(', ')}]}}`;
  const replacing = (beneath, layer) => cautions(`{${rules(...beneath)}, overrides: [{match: {}, ${layer}}]}`);

  test.for([
    ['drops a rule that keeps', [KEEP], [SWEEP]],
    ['is empty', [KEEP], []],
    ['drops a rule that waits longer', ['{labels: {role: driver}, after: 30d}'], []],
    ['puts a wider rule ahead of it', [KEEP], [SWEEP, KEEP]],
    ['keeps only some of its pods', [KEEP], ['{labels: {role: driver}, phase: Failed, after: disabled}']],
  ] as const)('is warned of where it %s', ([, beneath, layer]) => {
    expect(replacing(beneath, rules(...layer))).toEqual([
      expect.stringMatching(/^p.yaml overrides\[0\] replaces a list of p.yaml: pods.dead.rules\[0\].*"role":"driver"/),
    ]);
  });

  test.for([
    ['repeats the rule', [KEEP], rules(KEEP, SWEEP)],
    ['keeps the order that was there', [SWEEP, KEEP], rules(SWEEP, KEEP)],
    ['gives the same pods a time of its own', [KEEP], rules('{labels: {role: driver}, after: 1h}')],
    ['keeps more', [KEEP], rules('{after: disabled}')],
    ['puts a rule for other pods first', [KEEP], rules('{labels: {role: executor}, after: 1m}', KEEP)],
    ['drops a rule that only hastens', [SWEEP], rules()],
    ['collects no dead pod', [KEEP], 'pods: {dead: {after: disabled, rules: []}}'],
    ['leaves the list alone', [KEEP], 'pods: {dead: {after: 1m, reasons: []}}'],
  ] as const)('is not where it %s', ([, beneath, layer]) => {
    expect(replacing(beneath, layer)).toEqual([]);
  });

  test.for([
    ['{name: "prod-*"}', 1],
    ['{tags: {team: shop}}', 1],
    ['{name: "dev-*"}', 0],
  ] as const)("in a cluster's parameter is held against an override for %s", ([match, count]) => {
    const config = parameters({
      policy: `overrides: [{match: ${match}, ${rules(KEEP)}}]`,
      'clusters/prod-eu': rules(),
    });
    expect(messagesOf(cautionsOf(config))).toEqual(
      Array(count).fill(expect.stringContaining('clusters/prod-eu replaces a list of /kubesweep/policy overrides[0]')),
    );
  });

  test('is not held against an override for other clusters', () => {
    const overrides = `{match: {tags: {env: prod}}, ${rules(KEEP)}}, {match: {tags: {env: dev}}, ${rules()}}`;
    expect(cautions(`overrides: [${overrides}]`)).toEqual([]);
  });
});

test('a futile setting is told by the layer that brings it', () => {
  const config = parameters({
    policy: '{limits: {maxChanges: 0}, overrides: [{match: {}, namespaces: {include: []} }]}',
    'clusters/prod': 'pods: {dead: {after: disabled}}',
  });
  expect(messagesOf(futileLayers(config))).toEqual([
    expect.stringMatching(/^\/kubesweep\/policy: limits.maxChanges is 0/),
    expect.stringMatching(/^\/kubesweep\/policy overrides\[0\]: .*select no namespace/),
    expect.stringMatching(/^\/kubesweep\/clusters\/prod: nothing in pods.dead/),
  ]);
});
