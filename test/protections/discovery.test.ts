import { expect, onTestFinished, test } from 'vitest';
import { fileWith, runJson } from '../cli/helpers.ts';
import { expired, ONLY } from '../plan/verdicts.ts';
import * as make from '../support/fixtures/index.ts';
import { faults, GROUPS, runCli, waitFor } from '../support/index.ts';
import { useControlPlane, useFaultProxy } from '../support/vitest/use.ts';
import { sweep } from '../sweep/run.ts';

const plane = await useControlPlane({ knative: true, addOns: true });
const proxy = await useFaultProxy(plane);
const proxied = () => plane.kubeconfig({ server: proxy });
const as = (token = plane.tokens.admin) => ({ env: { KUBECONFIG: plane.kubeconfig({ token }) } });
const configOf = (policy: object) => ['--config', fileWith(JSON.stringify(policy))];
const NAMESPACES = { ...ONLY, expiry: { resources: ['ns'] } };
const isTerminating = async (name) => 'deletionTimestamp' in (await plane.get('Namespace', name)).metadata;

test('a workload that discovery does not show is an error, and not a kind without objects', async () => {
  await plane.seed([make.namespace('pr-1', expired()), make.deployment('pr-1/web', expired({ labels: make.KEEP }))]);
  proxy.hook = ({ path }) => (path === '/apis/apps/v1' ? faults.status(404) : undefined);

  expect(await sweep('apply', proxied(), NAMESPACES)).toMatchObject({
    status: 'partial',
    errors: [{ message: expect.stringContaining('discovery does not show replicasets.apps') }],
  });
  expect(await isTerminating('pr-1')).toBe(false);
});

test('an API that is down keeps a Namespace, until the policy leaves its kinds unchecked', async () => {
  await plane.seed([make.namespace('pr-1', expired())]);
  proxy.hook = ({ path }) => (path.startsWith('/apis/widgets.example') ? faults.status(400) : undefined);

  const { errors } = await sweep('apply', proxied(), NAMESPACES);
  expect([errors, await isTerminating('pr-1')]).toMatchObject([
    [{ hint: expect.stringContaining('"*.widgets.example"') }],
    false,
  ]);

  const { status } = await sweep('apply', proxied(), { ...NAMESPACES, unchecked: ['*.widgets.example'] });
  expect([status, await isTerminating('pr-1')]).toEqual(['ok', true]);
});

test('explain agrees with the plan where two rules name one kind in different versions', async () => {
  const path = '/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers';
  const spec = { maxReplicas: 2, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } };
  await plane.send('POST', path, { body: { metadata: { name: 'web' }, spec } });
  onTestFinished(async () => {
    await plane.request('DELETE', `${path}/web`);
  });
  const rule = (version, when) => ({
    name: version,
    resource: `horizontalpodautoscalers.${version}.autoscaling`,
    when,
    since: 'now - duration("2h")',
    after: '1h',
    mode: 'apply',
  });

  for (const rules of [
    [rule('v1', 'false'), rule('v2', 'true')],
    [rule('v1', 'true'), rule('v2', 'false')],
  ]) {
    const { outcomes } = await sweep('plan', plane.kubeconfig(), { rules });
    const { json } = await runJson(['explain', 'hpa/web', ...configOf({ rules })], as());
    expect([outcomes, json.verdict]).toEqual([{ 'default/web': 'planned RuleMatched' }, 'delete']);
  }
});

test('explain names the owner that would take a marked object along unseen', async () => {
  const controller = make.job('shop/import', { outcome: 'Complete' });
  await plane.seed([controller, make.configMap('shop/result', {}, { controller, labels: make.KEEP })]);
  const { json } = await runJson(
    ['explain', 'cm/result', '-n', 'shop', ...configOf({ jobs: { completeAfter: '1h' } })],
    as(),
  );
  expect(json.warnings).toMatchObject([
    {
      message: expect.stringContaining('does not protect Job import'),
      hint: expect.stringMatching(/kubectl .*import/),
    },
  ]);
});

test("with a cluster to look at, rbac lets a sweep read the kinds above that cluster's pods", async () => {
  const top = make.addOn('Gadget', 'shop/top');
  const controller = make.addOn('Widget', 'shop/operator', { controller: top, status: { phase: 'Failed' } });
  await plane.seed([top, controller, make.evictedPod('shop/dead', { controller })]);
  const sweepWith = async (user, ...target) => {
    const { stdout } = await runCli(['rbac', '--group', GROUPS[user], ...target], as());
    await plane.kubectl(['apply', '-f', '-'], { input: stdout });
    await waitFor('the rights', async () => (await runCli(['doctor'], as(plane.tokens[user]))).code === 0);
    const { status, outcomes } = await sweep('apply', plane.kubeconfig({ token: plane.tokens[user] }));
    return [status, outcomes];
  };

  expect(await sweepWith('alice')).toEqual(['ok', { 'shop/dead': 'blocked Forbidden' }]);
  expect((await runCli(['doctor'], as(plane.tokens.alice))).stdout).toContain('may not get widgets.widgets.example');
  expect(await sweepWith('bob', '--context', 'test')).toEqual(['ok', { 'shop/dead': 'applied Evicted' }]);
});

test('a rule on the Secrets of one namespace works with the Role that rbac prints', async () => {
  await plane.seed([make.secret('shop/old', {}), make.secret('bank/old', {})]);
  const policy = {
    ...ONLY,
    rules: [{ name: 'r', resource: 'secrets', namespaces: ['shop'], when: 'true', after: '1d', mode: 'apply' }],
  };
  const { stdout } = await runCli(['rbac', '--group', GROUPS.carol, ...configOf(policy)]);
  await plane.kubectl(['apply', '-f', '-'], { input: stdout });
  await waitFor(
    'the rights',
    async () => (await runCli(['doctor', ...configOf(policy)], as(plane.tokens.carol))).code === 0,
  );

  const { status } = await sweep('apply', plane.kubeconfig({ token: plane.tokens.carol }), policy);

  expect([status, await plane.names('Secret')]).toEqual(['ok', ['bank/old']]);
  expect((await plane.request('GET', '/api/v1/namespaces/bank/secrets', { token: plane.tokens.carol })).status).toBe(
    403,
  );
});
