import { describe, expect, onTestFinished, test } from 'vitest';
import { expired, ONLY, written } from '../plan/verdicts.ts';
import * as make from '../support/fixtures/index.ts';
import { faults, idOf, startFaultProxy, waitFor, type Fixture } from '../support/index.ts';
import { kindOf, objectPath } from '../support/kube/kinds.ts';
import { useControllers } from '../support/vitest/use.ts';
import { several, sweep } from '../sweep/run.ts';

// What is left once Kubernetes's garbage collector has acted on a sweep. Each case has a neighbour that does go.

const { plane, startControllers } = await useControllers(
  ['garbage-collector', 'namespace', 'persistentvolumeclaim-protection'],
  { knative: true, addOns: true },
);
const { addOn, KEEP, persistentVolumeClaim: claim, tektonRun } = make;

const dead = (id: string, options = {}) => make.evictedPod(id, { owner: 'None', ...options });
const running = (id: string, options = {}) => make.runningPod(id, { owner: 'None', ...options });
const mounting = (claimName: string) => ({ volumes: [{ name: 'v', persistentVolumeClaim: { claimName } }] });
const ruleOn = (resource: string, more = {}) => ({
  name: 'r',
  resource,
  when: 'true',
  after: '1h',
  mode: 'apply',
  ...more,
});
const SHOP = { namespaces: ['shop'] };

/** Each owns the next. */
function chainOf(count: number, name: string, top?: Fixture, build = (id, options) => addOn('Gadget', id, options)) {
  let controller = top;
  return several(count, (n) => (controller = build(`${name}-${n}`, { controller })));
}

/** Until the garbage collector has followed a chain of its own that is deeper than any in these tests. */
async function collected() {
  const chain = chainOf(9, 'canary/link', undefined, (id, options) => make.configMap(id, {}, options));
  await plane.seed(chain);
  await plane.delete('ConfigMap', idOf(chain[0]));
  await waitFor('the garbage collector', async () => (await plane.names('ConfigMap', 'canary')).length === 0);
}

/** Seeds a cluster, and gives a way to sweep it. `gone` names all that is missing or newly terminating afterwards. */
async function cluster(...objects: (Fixture | Fixture[])[]) {
  await plane.seed(objects);
  await startControllers();
  const hasGone = async (object: Fixture) => {
    const { status, body } = await plane.request('GET', objectPath(kindOf(object), idOf(object)));
    return status === 404 || body.metadata.deletionTimestamp !== object.metadata.deletionTimestamp;
  };
  return async (policy: object = {}, kubeconfig = plane.kubeconfig()) => {
    const report = await sweep('apply', kubeconfig, policy);
    await collected();
    const gone = await Promise.all(
      objects.flat().map(async (each) => ((await hasGone(each)) ? each.metadata.name : [])),
    );
    return { ...report, gone: gone.flat().toSorted() };
  };
}

describe('under the default policy', () => {
  const ephemeral = {
    spec: { volumes: [{ name: 'tmp', ephemeral: { volumeClaimTemplate: { spec: claim('c').spec } } }] },
  };

  test('an evicted pod stays for what it owns, and takes only scratch space along', async () => {
    const owning = (name, options, dependent) => {
      const controller = dead(`shop/${name}`, options);
      return [controller, dependent(`shop/${name}-tmp`, controller)];
    };
    const apply = await cluster(
      owning('marked-claim', {}, (id, controller) => claim(id, { controller, labels: KEEP })),
      owning('marked-scratch', ephemeral, (id, controller) => claim(id, { controller, labels: KEEP })),
      owning('marked-pod', {}, (id, controller) => running(id, { controller, labels: KEEP })),
      owning('data', {}, (id, controller) => claim(id, { controller })),
      owning('scratch', ephemeral, (id, controller) => claim(id, { controller })),
    );

    expect(await apply()).toMatchObject({
      status: 'ok',
      gone: ['scratch', 'scratch-tmp'],
      outcomes: { 'shop/data': 'blocked Volumes' },
      kept: { KeepMark: 3 },
    });
    expect((await apply({ deleteVolumes: true })).gone).toEqual(['data', 'data-tmp', 'scratch', 'scratch-tmp']);
  });

  test('marking a claim does not free the pod that a rule also chooses', async () => {
    const controller = dead('shop/driver');
    const apply = await cluster(controller, claim('shop/data', { controller }), dead('shop/other'));
    const policy = { rules: [ruleOn('pods')] };

    expect(await apply(policy)).toMatchObject({ gone: ['other'], outcomes: { 'shop/driver': 'blocked Volumes' } });
    await plane.patch('PersistentVolumeClaim', 'shop/data', { metadata: { labels: KEEP } });
    expect(await apply(policy)).toMatchObject({ gone: ['other'], actions: [] });
    expect((await apply({ rules: [ruleOn('pods', { deleteVolumes: true })] })).gone).toEqual(['other']);
  });

  test("an add-on's ended pod waits until its owner has finished, or the policy names that owner", async () => {
    const volcano = (id, phase) => addOn('VolcanoJob', id, { status: { state: { phase } } });
    const owners = [
      tektonRun('TaskRun', 'ci/task-running'),
      tektonRun('TaskRun', 'ci/task-failed', { ended: '2h', failed: true }),
      volcano('ci/gang-running', 'Running'),
      volcano('ci/gang-completed', 'Completed'),
    ];
    const apply = await cluster(
      owners,
      owners.map((controller) => dead(`${idOf(controller)}-pod`, { controller })),
    );
    const finished = ['gang-completed-pod', 'task-failed-pod'];

    expect(await apply()).toMatchObject({ status: 'ok', gone: finished, kept: { OwnerRunning: 2 } });
    expect((await apply({ pods: { dead: { ownerKinds: ['TaskRun'] } } })).gone).toEqual([
      ...finished,
      'task-running-pod',
    ]);
  });

  test("a mark on a pod's Knative Service, Rollout or PipelineRun keeps it, dead or stuck", async () => {
    const beneath = (name, labels?) => {
      const service = make.service(`shop/${name}-service`, { labels });
      const configuration = make.configuration(`shop/${name}-configuration`, { controller: service });
      const revision = make.revision(`shop/${name}-00001`, { controller: configuration, routingState: 'active' });
      const deployment = make.deployment(`shop/${name}-deployment`, { controller: revision });
      const rollout = addOn('Rollout', `shop/${name}-rollout`, { labels });
      const pipeline = tektonRun('PipelineRun', `shop/${name}-pipeline`, { labels, ended: '2h' });
      const controllers = [
        make.replicaSet(`shop/${name}-a`, { controller: deployment }),
        make.replicaSet(`shop/${name}-b`, { controller: rollout }),
        tektonRun('TaskRun', `shop/${name}-c`, { controller: pipeline, ended: '2h' }),
      ];
      const pods = controllers.flatMap((controller) => [
        dead(`${idOf(controller)}-dead`, { controller }),
        make.stuckPod(`${idOf(controller)}-stuck`, { controller }),
      ]);
      return [service, configuration, revision, deployment, rollout, pipeline, ...controllers, ...pods];
    };
    const apply = await cluster(beneath('marked', KEEP), beneath('free'));

    const { gone, actions } = await apply();

    expect(gone).toEqual(['a', 'b', 'c'].flatMap((each) => [`free-${each}-dead`, `free-${each}-stuck`]));
    expect(new Set(actions.map(({ workload }) => workload))).toEqual(
      new Set(['Service/free-service', 'Rollout/free-rollout', 'PipelineRun/free-pipeline']),
    );
  });

  test('a stuck pod with a device is not forced on a node that is Ready', async () => {
    const resourceClaims = [{ name: 'gpu', resourceClaimName: 'gpu' }];
    const stuck = (id, spec?) => make.stuckPod(id, { owner: 'None', spec });
    const apply = await cluster(make.node('node-1'), stuck('ml/trainer', { resourceClaims }), stuck('ml/plain'));
    expect(await apply()).toMatchObject({ gone: ['plain'], outcomes: { 'ml/trainer': 'blocked MayStillRun' } });
  });

  test('an owner whose name nothing can have counts as gone', async () => {
    const named = (name, at) => dead(`shop/p${at}`, { controller: make.replicaSet('shop/x', { metadata: { name } }) });
    await plane.seed(['a/b', '..', '%zz'].map(named));
    expect(await sweep('apply', plane.kubeconfig())).toMatchObject({ status: 'ok', errors: [] });
    expect(await plane.names('Pod')).toEqual([]);
  });

  test('a mark that is misspelt or has a time keeps, and none does so in silence', async () => {
    const marked = (name, key, value) => dead(`shop/${name}`, { labels: { [`kubesweep/${key}`]: value } });
    const apply = await cluster(
      marked('misspelt', 'kep', 'true'),
      marked('until', 'keep-until', '2999-01-01'),
      marked('lapsed', 'keep-until', '2020-01-01'),
      marked('fortnight', 'keep', '14d'),
    );
    expect(await apply()).toMatchObject({
      gone: ['lapsed'],
      warnings: [
        { hint: expect.stringContaining('keep-until') },
        { message: expect.stringContaining('kubesweep/kep') },
      ],
    });
  });

  test('an owner that may not be read blocks what is beneath it, and nothing else', async () => {
    const controller = addOn('Widget', 'shop/operator', { status: { phase: 'Succeeded' } });
    const apply = await cluster(controller, dead('shop/beneath', { controller }), dead('shop/beside'));

    const report = await apply({}, await refusing('/widgets'));

    expect(report).toMatchObject({ status: 'ok', gone: ['beside'], outcomes: { 'shop/beneath': 'blocked Forbidden' } });
    expect(report.actions.at(-1).hint).toContain('--verb=get --resource=widgets.widgets.example');
  });
});

async function refusing(plural: string) {
  const hook = ({ path }) => (path.split('/v1')[1]?.includes(plural) ? faults.status(403) : undefined);
  const proxy = await startFaultProxy(plane, { hook });
  onTestFinished(() => proxy.stop());
  return plane.kubeconfig({ server: proxy });
}

describe('under a rule', () => {
  test('a ConfigMap stays while a running pod, an old ReplicaSet or a Revision names it', async () => {
    const naming = (name) => ({ containers: [{ name: 'app', image: 'app', envFrom: [{ configMapRef: { name } }] }] });
    const controller = make.configuration('shop/api');
    const apply = await cluster(
      ['live', 'rollback', 'revised', 'ended', 'unused'].map((name) => make.configMap(`shop/${name}`, {})),
      running('shop/web', { spec: naming('live') }),
      make.replicaSet('shop/web-1', { replicas: 0, podSpec: naming('rollback') }),
      [controller, make.revision('shop/api-00001', { controller, spec: naming('revised') })],
      make.endedPod('shop/import', { owner: 'None', spec: naming('ended') }),
    );
    expect(await apply({ ...ONLY, rules: [ruleOn('cm', SHOP)] })).toMatchObject({
      gone: ['ended', 'unused'],
      kept: { InUse: 3 },
    });
  });

  test('the claim of a replica that its StatefulSet wants stays while that pod is missing', async () => {
    const apply = await cluster(
      make.statefulSet('shop/db', { claims: ['data'], replicas: 2 }),
      make.statefulSet('shop/late', { claims: ['data'], replicas: 1, spec: { ordinals: { start: 5 } } }),
      ['db-0', 'db-1', 'db-2', 'late-0', 'late-5'].map((pod) => claim(`shop/data-${pod}`)),
    );
    expect(await apply({ ...ONLY, rules: [ruleOn('pvc', { deleteVolumes: true })] })).toMatchObject({
      gone: ['data-db-2', 'data-late-0'],
      kept: { Mounted: 3 },
    });
  });

  test('a pod of a StatefulSet with whenScaled: Delete stays', async () => {
    const withPod = (whenScaled) => {
      const spec = { persistentVolumeClaimRetentionPolicy: { whenScaled, whenDeleted: 'Retain' } };
      const controller = make.statefulSet(`shop/${whenScaled.toLowerCase()}`, { spec });
      return [controller, dead(`${idOf(controller)}-0`, { controller })];
    };
    const apply = await cluster(withPod('Delete'), withPod('Retain'));
    expect(await apply({ ...ONLY, rules: [ruleOn('pods')] })).toMatchObject({
      gone: ['retain-0'],
      kept: { LeftToStatefulSet: 1 },
    });
  });
});

test('a Job that Terraform, Crossplane or Pulumi applies stays', async () => {
  const by = (manager, at) =>
    make.job(`shop/job-${at}`, { outcome: 'Complete', writes: [{ manager, at: '9d', fields: ['spec'] }] });
  const managers = [
    'kubectl-create',
    'HashiCorp',
    'Terraform',
    'crossplane-kubernetes-provider',
    'pulumi-kubernetes-a1',
  ];
  const apply = await cluster(managers.map(by));
  expect(await apply({ jobs: { completeAfter: '1h' } })).toMatchObject({ gone: ['job-0'], kept: { Managed: 4 } });
});

describe('under expiry', () => {
  const expiring = (resource: string, more = {}) => ({ ...ONLY, expiry: { resources: [resource], ...more } });

  test('a Namespace stays, or is blocked, for what it holds or owns of any kind, and the plan names that', async () => {
    const [free, marked, snapshot, database, owner] = ['free', 'marked', 'snapshot', 'database', 'owner'].map((name) =>
      make.namespace(name, expired()),
    );
    const apply = await cluster(
      [free, make.configMap('free/free-notes', {})],
      [marked, make.configMap('marked/notes', {}, { labels: KEEP })],
      [snapshot, addOn('VolumeSnapshot', 'snapshot/nightly')],
      [
        database,
        addOn('DBInstance', 'database/orders', { finalizers: ['finalizers.rds.services.k8s.aws/DBInstance'] }),
      ],
      [owner, claim('shop/elsewhere', { controller: owner, labels: KEEP })],
    );

    const { actions, kept } = await apply(expiring('ns'));
    await waitFor('the Namespace to go', async () => !(await plane.names('Namespace')).includes('free'));

    expect((await apply(expiring('ns'))).gone).toEqual(['free', 'free-notes']);
    expect(kept.KeepMark).toBe(2);
    expect(Object.fromEntries(actions.map(({ name, reason, message }) => [name, `${reason}: ${message}`]))).toEqual({
      free: expect.stringMatching(/^Expired/),
      snapshot: expect.stringMatching(/^Volumes: .*VolumeSnapshot nightly/),
      database: expect.stringMatching(/^Finalizers: .*DBInstance orders/),
    });
  });

  test('a custom object stays for a mark at any depth beneath it, or for a kind that may not be read', async () => {
    const [near, deep, hidden, free] = ['near', 'deep', 'hidden', 'free'].map((name) =>
      addOn('Widget', `${name}/${name}`, expired()),
    );
    const links = chainOf(5, 'deep/link', deep);
    const between = addOn('Rollout', 'hidden/between', { controller: hidden });
    const apply = await cluster(
      [near, addOn('Gadget', 'near/part', { controller: near, labels: KEEP })],
      [deep, ...links, running('deep/pod', { controller: links.at(-1), labels: KEEP })],
      [hidden, between, claim('hidden/data', { controller: between })],
      [free, ...chainOf(2, 'free/part', free)],
    );

    expect(await apply(expiring('widgets'), await refusing('/rollouts'))).toMatchObject({
      status: 'partial',
      gone: [],
    });
    // Not looking at a kind does not hide the claims beneath it.
    expect(await apply(expiring('widgets', { unchecked: ['rollouts'] }), await refusing('/rollouts'))).toMatchObject({
      outcomes: { 'hidden/hidden': 'blocked Forbidden' },
    });
    expect(await apply(expiring('widgets'))).toMatchObject({
      gone: ['free', 'part-1', 'part-2'],
      outcomes: { 'hidden/hidden': 'blocked Volumes' },
      kept: { KeepMark: 2 },
    });
  });

  test("a mark that Tekton copied to a run is not the run's own", async () => {
    const run = (name, manager) =>
      tektonRun('PipelineRun', `ci/${name}`, {
        labels: { 'kubesweep/ttl': '1h' },
        writes: [
          { manager, at: '2d', fields: ['metadata.labels.kubesweep/ttl'] },
          { manager: 'controller', at: '2d', fields: ['status.conditions'], subresource: 'status' },
        ],
      });
    const apply = await cluster(run('copied', 'controller'), run('labelled', 'kubectl-label'));
    expect(await apply(expiring('pipelineruns'))).toMatchObject({ gone: ['labelled'], kept: { Controlled: 1 } });
  });

  test("a finished run goes with the claim that only its own ended pods name, and not with another's", async () => {
    const run = (name) => {
      const writes = [{ manager: 'tkn', at: '30d', fields: ['spec'] }];
      const controller = tektonRun('PipelineRun', `ci/${name}`, expired({ ended: '9d', writes }));
      const task = tektonRun('TaskRun', `ci/${name}-task`, { controller, ended: '9d' });
      const pod = make.endedPod(`ci/${name}-pod`, { controller: task, spec: mounting(`${name}-space`) });
      return [controller, task, pod, claim(`ci/${name}-space`, { controller })];
    };
    const apply = await cluster(run('own'), run('shared'), running('ci/reader', { spec: mounting('shared-space') }));
    expect(await apply(expiring('pipelineruns', { deleteVolumes: true }))).toMatchObject({
      gone: ['own', 'own-pod', 'own-space', 'own-task'],
      kept: { Mounted: 1 },
    });
  });

  test('an Argo CD Application goes once finalizers lists its own', async () => {
    const finalizers = ['resources-finalizer.argocd.argoproj.io'];
    const apply = await cluster(addOn('Application', 'argocd/preview', expired({ finalizers })));

    expect(await apply(expiring('applications'))).toMatchObject({
      gone: [],
      actions: [{ reason: 'Finalizers', hint: expect.stringContaining('add the finalizer to expiry.finalizers') }],
    });
    expect(await apply(expiring('applications', { finalizers }))).toMatchObject({
      gone: ['preview'],
      actions: [{ outcome: 'applied' }],
    });
  });

  test('a Namespace that hangs is blocked after an hour, with what its controller says', async () => {
    const writes = [{ manager: 'ci', at: '9d', fields: ['metadata.labels.kubesweep/ttl'] }];
    const deleted = (name, at) => make.namespace(name, expired({ deleted: at, writes }));
    const hanging = deleted('preview', '3d');
    const apply = await cluster(
      [hanging, addOn('Widget', 'preview/held', { finalizers: ['example.com/hold'], deleted: '3d', ...written() })],
      [deleted('recent', '5m'), addOn('Widget', 'recent/held', { finalizers: ['a/b'], deleted: '5m' })],
    );
    await waitFor('its conditions', async () => (await plane.get('Namespace', 'preview')).status?.conditions);

    expect(await apply(expiring('ns'))).toMatchObject({
      actions: [
        {
          name: 'preview',
          outcome: 'blocked',
          reason: 'StuckDeleting',
          message: expect.stringMatching(/terminating for 3d.*widgets.widgets.example.*example.com\/hold/),
        },
      ],
      kept: { BeingDeleted: 1 },
    });
  });
});
