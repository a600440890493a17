import { expect, onTestFinished, test } from 'vitest';
import * as make from '../support/fixtures/index.ts';
import { faults, NO_BACKOFF, runCli, startFaultProxy, waitFor, writeKubeconfig } from '../support/index.ts';
import { PROTECTING_READS } from '../support/kube/rbac.ts';
import { useControlPlane, useFaultProxy } from '../support/vitest/use.ts';
import { several } from '../sweep/run.ts';
import { actionsOf, fileWith, runJson } from './helpers.ts';

const plane = await useControlPlane({ addOns: true });
const proxy = await useFaultProxy(plane);
const env = { KUBECONFIG: plane.kubeconfig() };

const seed = () =>
  plane.seed([
    make.evictedPod('shop/evicted'),
    make.evictedPod('shop/held', { finalizers: ['example.com/hold'] }),
    make.job('shop/import', { outcome: 'Complete', ended: '9d' }),
    make.helmRecord('shop/web', 1, 'superseded', { created: '400d', labels: make.KEEP }),
    make.helmHistory('shop/web', 14).slice(1),
    several(7, (n) => make.workflow(`ci/build-${n}`, { template: 'build', ended: `${20 - n}d` })),
    several(300, (n) => make.addOn('Widget', `shop/w${n}`)),
  ]);

const countsOf = ({ litter }) => Object.fromEntries(litter.map(({ collector, count }) => [collector, count]));
const surveyOf = async (args = [], options = { env }) => (await runJson(['survey', ...args], options)).json.clusters[0];

test('with no policy, it tells what is large and what each collector would take, and only reads', async () => {
  await seed();
  const cluster = await surveyOf();

  expect(cluster).toMatchObject({ name: 'test', stuck: [], errors: [], warnings: [] });
  expect(cluster.storageBytes).toBeGreaterThan(100_000);
  expect(cluster.kinds[0]).toEqual({
    resource: 'widgets.widgets.example',
    count: 300,
    collectors: [],
    needsRule: true,
  });
  expect(cluster.kinds).toContainEqual({ resource: 'secrets', count: 14, collectors: ['helm'] });
  expect(countsOf(cluster)).toEqual({
    pods: 1,
    revisions: 0,
    nodes: 0,
    jobs: 1,
    replicaSets: 0,
    helm: 3,
    pipelines: 2,
  });
  expect(cluster.litter[0]).toEqual({ collector: 'pods', count: 1, blocked: 1, state: 'on' });
  expect(await plane.audit.writes()).toEqual([]);
});

test('the table fits one screen, and ends with the next commands', async () => {
  await seed();
  const { code, stdout } = await runCli(['survey', '--context', 'test'], { env });

  expect(code).toBe(0);
  expect(stdout).toMatch(/^test holds \d+ objects\. etcd is at [\d.]+ MiB\.\n/);
  expect(stdout).toMatch(/^helm +3 +off +old records of Helm releases$/m);
  expect(stdout).toContain('No collector covers widgets.widgets.example (300)');
  expect(stdout).toMatch(
    /next: kubesweep survey --context test --suggest > suggested.yaml .*\nthen: kubesweep plan --context test --config suggested.yaml .*\n$/,
  );
  expect(stdout.split('\n').length).toBeLessThan(30);
});

test("the policy's own settings count where it has them, whatever its limits", async () => {
  await seed();
  const policy = fileWith(`
    limits: {maxChanges: 1, abortAbove: 1}
    helm: {keep: 5}
    jobs: {enabled: false}
    pipelines: {failedAfter: 1d, mode: plan}
    rules: [{name: all, resource: widgets, when: "true", after: 1d}]`);
  const cluster = await surveyOf(['--config', policy]);

  expect(countsOf(cluster)).toEqual({
    pods: 1,
    revisions: 0,
    nodes: 0,
    replicaSets: 0,
    helm: 8,
    pipelines: 0,
    rules: 300,
  });
  expect(cluster.litter.at(-1).state).toBe('trial');
  expect(cluster.kinds[0]).toEqual({ resource: 'widgets.widgets.example', count: 300, collectors: ['rules'] });
});

test('--suggest prints a policy under which an apply only tries what was added', async () => {
  await seed();
  const { code, stdout } = await runCli(['survey', '--suggest'], { env });
  const { json } = await runJson(['apply', '--yes', '--config', fileWith(stdout)], { env });

  expect(code).toBe(0);
  expect(stdout).toContain('# It takes old records of Helm releases, and found 3.');
  expect(actionsOf(json).map((line) => line.replace('sh.helm.release.v1.', ''))).toEqual([
    'applied Pod shop/evicted',
    'blocked Pod shop/held',
    'planned Job shop/import',
    ...[2, 3, 4].map((n) => `planned Secret shop/web.v${n}`),
    ...[1, 2].map((n) => `planned Workflow ci/build-${n}`),
  ]);
});

test('a part that may not be read is a warning', async () => {
  await seed();
  await plane.grant('alice', [PROTECTING_READS, { apiGroups: [''], resources: ['namespaces'], verbs: ['list'] }]);
  const alice = { env: { KUBECONFIG: plane.kubeconfig({ token: plane.tokens.alice }) } };
  const { code, json } = await runJson(['survey'], alice);
  const [cluster] = json.clusters;

  expect([code, cluster.errors, cluster.storageBytes]).toEqual([0, [], undefined]);
  expect(cluster.kinds.map(({ resource }) => resource)).toEqual(['namespaces', 'pods', 'jobs.batch']);
  expect(countsOf(cluster)).toMatchObject({ pods: 1, jobs: 1 });
  expect(cluster.litter.flatMap(({ collector, incomplete }) => (incomplete ? collector : []))).toEqual([
    'helm',
    'pipelines',
  ]);
  expect(cluster.warnings.map(({ message }) => message).join('\n')).toMatch(
    /may not read \/metrics[^]*may not list.*secrets/,
  );
  expect((await runCli(['survey'], alice)).stdout).toMatch(/^helm +unknown/m);
});

test('it counts page by page where a list does not say how many follow', async () => {
  await seed();
  proxy.hook = ({ path, query }) =>
    path.endsWith('/widgets') && query.get('limit') === '1'
      ? { json: (page) => ({ ...page, metadata: { continue: page.metadata.continue } }) }
      : undefined;
  const { kinds } = await surveyOf([], { env: { KUBECONFIG: plane.kubeconfig({ server: proxy }) } });
  expect(kinds[0]).toMatchObject({ resource: 'widgets.widgets.example', count: 300 });
});

test('a fleet is summed up, and a cluster that refuses us hides no other', async () => {
  await seed();
  const contexts = [plane.context({ name: 'one' }), plane.context({ name: 'two', server: proxy })];
  const KUBECONFIG = writeKubeconfig([...contexts, plane.context({ name: 'shut', server: await shutDoor() })]);
  const options = { env: { KUBECONFIG }, nodeArgs: NO_BACKOFF };
  const [table, markdown] = await Promise.all(
    ['table', 'markdown'].map((format) => runCli(['survey', '--all-contexts', '-o', format], options)),
  );

  expect([table.code, markdown.code]).toEqual([1, 1]);
  expect(table.stdout).toMatch(
    /in 2 of 3 clusters[^]*^widgets.widgets.example +600[^]*^helm +6 [^]*^error: shut: 401/m,
  );
  expect(markdown.stdout).toContain('| `widgets.widgets.example` | 600 | **none**');
});

async function shutDoor() {
  const door = await startFaultProxy(plane, { hook: () => faults.status(401) });
  onTestFinished(door.stop);
  return door;
}

test('it tells what is stuck, and why', async () => {
  const create = async (path, body) => {
    await plane.send('POST', path, { body });
    onTestFinished(() => plane.send('DELETE', `${path}/${body.metadata.name}`));
  };
  const webhook = (name, failurePolicy, service) => ({
    name: `${name}.example.com`,
    failurePolicy,
    clientConfig: { service },
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
  });
  // The webhooks have no rules and the Service does not exist, so the server calls nobody.
  const absent = { namespace: 'shop', name: 'absent' };
  const conditions = [
    { ...make.condition('NamespaceFinalizersRemaining', 'True', '2h'), message: 'example.com/hold in 1 resource' },
  ];
  await plane.seed([
    make.namespace('hanging', { deleted: '2h', status: { conditions } }),
    make.namespace('leaving', { deleted: '5s' }),
  ]);
  const webhooks = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';
  await create(webhooks, { metadata: { name: 'closed' }, webhooks: [webhook('closed', undefined, absent)] });
  await create(webhooks, {
    metadata: { name: 'fine' },
    webhooks: [
      webhook('open', 'Ignore', absent),
      webhook('served', 'Fail', { namespace: 'default', name: 'kubernetes' }),
    ],
  });
  const apiServices = '/apis/apiregistration.k8s.io/v1/apiservices';
  const spec = { group: 'down.example', version: 'v1', service: absent, groupPriorityMinimum: 1, versionPriority: 1 };
  await create(apiServices, { metadata: { name: 'v1.down.example' }, spec });
  await waitFor(
    'the API to be found down',
    async () => (await plane.send('GET', `${apiServices}/v1.down.example`)).status.conditions,
  );

  const { code, json } = await runJson(['survey'], { env, nodeArgs: NO_BACKOFF });

  expect(code).toBe(0);
  expect(json.clusters[0].stuck.map(({ commands }) => commands?.[0])).toEqual([
    'kubectl delete apiservice v1.down.example',
    'kubectl delete validatingwebhookconfiguration closed',
    undefined,
  ]);
  expect(json.clusters[0].stuck).toMatchObject(
    [
      ['APIService', 'v1.down.example', 'service/absent', 'kubectl delete apiservice v1.down.example'],
      ['ValidatingWebhookConfiguration', 'closed', 'closed.example.com (shop/absent)', 'Install its add-on again'],
      ['Namespace', 'hanging', 'example.com/hold in 1 resource', 'Do not remove'],
    ].map(([kind, name, why, hint]) => ({
      kind,
      name,
      why: expect.stringContaining(why),
      hint: expect.stringContaining(hint),
    })),
  );
});
