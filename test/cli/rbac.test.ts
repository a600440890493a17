import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import {
  configGc,
  configuration,
  evictedPod,
  GROUPS,
  node,
  podAutoscaler,
  revision,
  runCli,
  stuckPod,
  waitFor,
} from '../support/index.ts';
import { useControlPlane, useLocalAws } from '../support/vitest/use.ts';
import { actionsOf, fileWith, runJson } from './helpers.ts';

const plane = await useControlPlane({ knative: true });
const aws = await useLocalAws();
const as = (user) => ({ env: { KUBECONFIG: plane.kubeconfig({ token: plane.tokens[user] }) } });

async function may(user, verb, resource, namespace) {
  const spec = { groups: [GROUPS[user]], resourceAttributes: { verb, resource, namespace } };
  return (await plane.send('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { body: { spec } })).status
    .allowed;
}

/** Applies what `rbac` prints, and waits until `doctor` finds the rights in force. */
async function bind(user, args) {
  const { stdout } = await runCli(['rbac', '--group', GROUPS[user], ...args]);
  expect(await plane.kubectl(['apply', '-f', '-'], { input: stdout })).toMatchObject({ code: 0, stderr: '' });
  await waitFor('the rights', async () => (await runCli(['doctor', ...args], as(user))).code === 0);
}

/** Each rule as `namespace: verbs resources names`. */
function rulesIn(yaml) {
  return parseAllDocuments(yaml)
    .map((document) => document.toJS())
    .flatMap(({ metadata, rules = [] }) =>
      rules.map(({ verbs, resources, resourceNames = [] }) =>
        `${metadata.namespace ?? 'cluster'}: ${verbs} ${resources} ${resourceNames.join()}`.trim(),
      ),
    );
}

const litter = (namespace) => [
  evictedPod(`${namespace}/evicted`),
  stuckPod(`${namespace}/stuck`, { owner: 'StatefulSet' }),
  configuration(`${namespace}/web`, { latestReady: 'web-00002' }),
  revision(`${namespace}/web-00001`),
  revision(`${namespace}/web-00002`),
  podAutoscaler(`${namespace}/web-00001`),
];
const retainNone = () => configGc({ 'min-non-active-revisions': '0' });

test('the default policy needs just these rights, printed one rule a line', async () => {
  const { code, stdout } = await runCli(['rbac']);

  expect(code).toBe(0);
  expect(rulesIn(stdout)).toEqual([
    'cluster: get configmaps config-autoscaler,config-gc',
    'cluster: get,list namespaces',
    'cluster: get nodes,replicationcontrollers',
    'cluster: list,watch persistentvolumeclaims',
    'cluster: get,list,watch,delete pods',
    'cluster: get,list,watch daemonsets,deployments,replicasets,statefulsets',
    'cluster: get cronworkflows,rollouts,workflows',
    'cluster: list podautoscalers',
    'cluster: get,list,watch cronjobs,jobs',
    'cluster: get jobs',
    'cluster: get scaledjobs',
    'cluster: get,list configurations,routes,services',
    'cluster: get,list,watch,delete revisions',
    'cluster: get scheduledsparkapplications,sparkapplications',
    'cluster: get pipelineruns,taskruns',
    'kube-system: get,update leases kubesweep',
    'kube-system: create leases',
  ]);
  expect(stdout).not.toMatch(/\*|secrets/i);
  expect(stdout).toContain('\n  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, delete]}\n');
  expect(stdout).toMatch(/^# +aws eks create-access-entry .* --kubernetes-groups kubesweep$/m);
});

test('read-only rights plan and explain but change nothing, and the full ones apply', async () => {
  await plane.seed([...litter('shop'), retainNone(), node('n1', { conditions: [{ type: 'Old', heartbeat: '3d' }] })]);
  const config = ['--config', fileWith('nodes: {conditions: [{type: Old, heartbeatOlderThan: 1d}]}')];
  const all = (outcome) =>
    ['Node n1', 'Pod shop/evicted', 'Pod shop/stuck', 'Revision shop/web-00001'].map(
      (object) => `${outcome} ${object}`,
    );
  await Promise.all([bind('alice', [...config, '--read-only']), bind('bob', config)]);

  const [plan, refused, revisionTold, nodeTold] = await Promise.all([
    runJson(['plan', ...config], as('alice')),
    runCli(['apply', '--yes', ...config], as('alice')),
    runJson(['explain', 'revision/web-00001', '-n', 'shop'], as('alice')),
    runJson(['explain', 'node/n1'], as('alice')),
  ]);
  expect([plan.code, refused.code, revisionTold.code, nodeTold.code]).toEqual([0, 1, 0, 0]);
  expect(actionsOf(plan.json)).toEqual(all('planned'));
  expect(revisionTold.json).toMatchObject({ verdict: 'delete', autoscaler: expect.any(Array) });
  expect(await may('alice', 'delete', 'pods', 'shop')).toBe(false);
  expect(await plane.names('Pod')).toEqual(['shop/evicted', 'shop/stuck']);

  const applied = await runJson(['apply', '--yes', ...config], as('bob'));
  expect([applied.code, actionsOf(applied.json)]).toEqual([0, all('applied')]);
  expect([await plane.names('Pod'), await plane.names('Revision')]).toEqual([[], ['shop/web-00002']]);
});

test('named namespaces, and those of an override, are swept with rights in no other', async () => {
  await plane.seed([...litter('shop'), ...litter('etl'), ...litter('bank'), retainNone()]);
  const policy = `
    namespaces: {include: [shop]}
    overrides: [{match: {name: test}, namespaces: {include: [shop, etl, bank], exclude: [bank]}}]`;
  const config = ['--config', fileWith(policy)];
  await bind('carol', config);

  const { code, json } = await runJson(['apply', '--yes', ...config], as('carol'));

  expect([code, json.clusters[0].errors]).toEqual([0, []]);
  expect(await plane.names('Pod')).toEqual(['bank/evicted', 'bank/stuck']);
  expect(await plane.names('Revision')).toEqual([
    'bank/web-00001',
    'bank/web-00002',
    'etl/web-00002',
    'shop/web-00002',
  ]);
  expect([await may('carol', 'list', 'pods', 'bank'), await may('carol', 'list', 'namespaces')]).toEqual([
    false,
    false,
  ]);
});

test("for one cluster it leaves out other clusters' overrides, and keeps those for a status yet to come", async () => {
  aws.ssm.put(
    '/kubesweep/policy',
    `
    namespaces: {include: [shop]}
    revisions: {enabled: false}
    pods: {stuck: {after: disabled}}
    overrides:
      - {match: {name: other}, namespaces: {include: ["*"]}}
      - {match: {status: DELETING}, namespaces: {include: [etl]}}`,
  );
  await aws.eks.add('prod', plane);

  const { stdout } = await runCli(['rbac', '--cluster', 'prod', '--read-only'], { env: aws.env });

  expect(rulesIn(stdout).filter((rule) => /list|namespaces/.test(rule))).toEqual([
    'cluster: get namespaces shop,etl',
    ...['etl', 'shop'].flatMap((place) => [
      `${place}: list persistentvolumeclaims`,
      `${place}: get,list pods`,
      `${place}: get,list daemonsets,deployments,replicasets,statefulsets`,
      `${place}: get,list cronjobs,jobs`,
      `${place}: get,list revisions`,
    ]),
  ]);
  expect(stdout).toContain('--region us-east-1 --cluster-name prod ');
});
