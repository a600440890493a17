import { describe, expect, onTestFinished, test } from 'vitest';
import {
  cronJob,
  daemonSet,
  deployment,
  evictedPod,
  failingPod,
  faults,
  idOf,
  job,
  KEEP,
  namespace,
  node,
  ownerReference,
  persistentVolumeClaim,
  replicaSet,
  revision,
  runningPod,
  startFaultProxy,
  statefulSet,
  stuckPod,
  type Fixture,
  type Hook,
} from '../support/index.ts';
import { PROTECTING_READS } from '../support/kube/rbac.ts';
import { useControlPlane } from '../support/vitest/use.ts';
import { fileWith, several, sweep } from './run.ts';

const plane = await useControlPlane();
const admin = () => plane.kubeconfig();

const RECREATE = { spec: { strategy: { type: 'Recreate' } } };
const DELETES_CLAIMS = {
  spec: { persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete', whenDeleted: 'Retain' } },
};

/** A Deployment, its ReplicaSet and one pod, all named alike. */
function deployed(id: string, pod: typeof evictedPod, ofDeployment = {}, ofReplicaSet = {}): Fixture[] {
  const top = deployment(id, ofDeployment);
  const set = replicaSet(id, { controller: top, ...ofReplicaSet });
  return [top, set, pod(id, { controller: set })];
}

const withPod = (owner: Fixture, pod: typeof evictedPod = evictedPod) => [
  owner,
  pod(idOf(owner), { controller: owner }),
];

async function through(hook: Hook) {
  const proxy = await startFaultProxy(plane, { hook });
  onTestFinished(() => proxy.stop());
  return { proxy, kubeconfig: plane.kubeconfig({ server: proxy }) };
}

describe('chains', () => {
  const cluster = () => {
    const [nightly, marked] = [cronJob('shop/nightly'), cronJob('shop/marked-cron', { labels: KEEP })];
    const [a, b] = [replicaSet('shop/ring'), replicaSet('shop/ring-b')];
    a.metadata.ownerReferences = [ownerReference(b)];
    b.metadata.ownerReferences = [ownerReference(a)];
    return [
      node('node-1'),
      deployed('shop/web', evictedPod),
      deployed('shop/marked-deployment', evictedPod, { annotations: KEEP }),
      deployed('shop/marked-set', evictedPod, {}, { labels: KEEP }),
      deployed('shop/marked-stuck', stuckPod, { labels: KEEP }),
      deployed('shop/rolling', stuckPod),
      deployed('shop/recreate', stuckPod, RECREATE),
      deployed('shop/recreate-dead-node', (id, options) => stuckPod(id, { ...options, node: 'gone' }), RECREATE),
      withPod(daemonSet('shop/marked-daemon', { labels: KEEP })),
      withPod(statefulSet('shop/marked-stateful', { labels: KEEP })),
      withPod(statefulSet('shop/retains')),
      withPod(statefulSet('shop/deletes', DELETES_CLAIMS)),
      [nightly, ...withPod(job('shop/nightly-1', { controller: nightly }))],
      [marked, ...withPod(job('shop/marked-cron-1', { controller: marked }))],
      // Its owner is gone, and a marked one has taken the name.
      [
        replicaSet('shop/reborn', { labels: KEEP }),
        evictedPod('shop/reborn', { controller: replicaSet('shop/reborn') }),
      ],
      [b, ...withPod(a)],
      evictedPod('shop/bare', { owner: 'None', reason: 'TopologyAffinityError' }),
    ];
  };
  const told = ({ actions }: Awaited<ReturnType<typeof sweep>>) =>
    Object.fromEntries(actions.map(({ name, reason, workload }) => [name, `${reason} ${workload}`]));
  const EXPECTED = {
    web: 'Evicted Deployment/web',
    rolling: 'StuckTerminating Deployment/rolling',
    recreate: 'MayStillRun Deployment/recreate',
    'recreate-dead-node': 'StuckTerminating Deployment/recreate-dead-node',
    retains: 'Evicted StatefulSet/retains',
    'nightly-1': 'Evicted CronJob/nightly',
    reborn: 'Evicted ReplicaSet/reborn',
    ring: 'Evicted ReplicaSet/ring-b',
    bare: 'DeadReason undefined',
  };

  test('a pod is judged by its whole chain, in a dump as in the cluster', async () => {
    await plane.seed([cluster().flat(), persistentVolumeClaim('shop/data')]);
    const kinds = 'pvc,namespaces,nodes,pods,replicasets,deployments,statefulsets,daemonsets,jobs,cronjobs';
    const { stdout } = await plane.kubectl(['get', kinds, '-A', '-o', 'json']);

    const dumped = await sweep('plan', '', {}, '--only', 'pods', '--from', fileWith(stdout));
    const live = await sweep('apply', admin(), {}, '--only', 'pods');

    for (const report of [dumped, live]) {
      expect(told(report)).toEqual(EXPECTED);
      expect([report.errors, report.warnings, report.kept]).toEqual([[], [], { KeepMark: 6, LeftToStatefulSet: 1 }]);
    }
    const stay =
      'deletes marked-cron-1 marked-daemon marked-deployment marked-set marked-stateful marked-stuck recreate';
    expect(await plane.names('Pod')).toEqual(stay.split(' ').map((name) => `shop/${name}`));
  });

  test('a dump that holds only some owners forces nothing for want of them in silence', async () => {
    await plane.seed([
      node('node-1'),
      deployed('shop/dumped', stuckPod),
      deployed('shop/left-out', evictedPod, { labels: KEEP }),
      deployed('bank/recreate', stuckPod, RECREATE),
    ]);
    const dumps = await Promise.all([
      plane.kubectl(['get', 'namespaces,nodes,pods', '-A', '-o', 'json']),
      plane.kubectl(['get', 'replicasets,deployments', 'dumped', '-n', 'shop', '-o', 'json']),
    ]);

    const from = dumps.flatMap(({ stdout }) => ['--from', fileWith(stdout)]);
    const { outcomes, warnings, code } = await sweep('plan', '', {}, '--only', 'pods', ...from);

    expect([code, outcomes]).toEqual([
      0,
      {
        'shop/dumped': 'planned StuckTerminating',
        'shop/left-out': 'planned Evicted',
        'bank/recreate': 'blocked MayStillRun',
      },
    ]);
    expect(warnings.map(({ message }) => message)).toEqual([
      expect.stringContaining('the dump has no replicasets.apps in bank'),
      expect.stringContaining('the dump has no cronjobs.batch'),
      expect.stringContaining('ReplicaSet shop/left-out, is taken as gone'),
    ]);
  });

  test('a mark or a strategy that is set during a sweep is seen within 10 seconds', async () => {
    await plane.seed([
      node('node-1'),
      evictedPod('shop/first', { owner: 'None', ended: '9d' }),
      deployed('shop/marked', evictedPod),
      deployed('shop/recreate', stuckPod),
      deployed('shop/untouched', stuckPod),
    ]);
    const { kubeconfig } = await through(async ({ method, path }) => {
      if (method !== 'DELETE' || !path.endsWith('/first')) return undefined;
      await plane.patch('Deployment', 'shop/marked', { metadata: { labels: KEEP } });
      await plane.patch('Deployment', 'shop/recreate', {
        spec: { strategy: { type: 'Recreate', rollingUpdate: null } },
      });
      return { delayMs: 10_000 };
    });

    const { outcomes } = await sweep('apply', kubeconfig, { limits: { concurrency: 1 } });

    expect(outcomes).toMatchObject({ 'shop/marked': 'changed Evicted', 'shop/recreate': 'changed StuckTerminating' });
    expect(await plane.names('Pod')).toEqual(['shop/marked', 'shop/recreate']);
  });
});

describe('a chain that cannot be read', () => {
  const cluster = () => [
    node('node-1'),
    deployed('shop/dead', evictedPod),
    deployed('shop/stuck', stuckPod),
    deployed('shop/dead-node', (id, options) => stuckPod(id, { ...options, node: 'gone' })),
    deployed('shop/failing', failingPod),
    withPod(daemonSet('shop/daemon'), stuckPod),
    stuckPod('shop/bare', { owner: 'None' }),
  ];
  const TRYING_FAILING = { pods: { failing: { after: '1h', ownerKinds: ['*'], mode: 'plan' } } };

  /** Enough to sweep pods, and nothing for the protections. */
  async function podRights() {
    await plane.grant('alice', [
      { apiGroups: [''], resources: ['namespaces'], verbs: ['get', 'list'] },
      { apiGroups: [''], resources: ['nodes'], verbs: ['get'] },
      { apiGroups: [''], resources: ['pods'], verbs: ['get', 'list', 'delete'] },
      { apiGroups: ['coordination.k8s.io'], resources: ['leases'], verbs: ['get', 'create', 'update'] },
    ]);
    return plane.kubeconfig({ token: plane.tokens.alice });
  }

  test('for want of rights blocks every pod, with one error that names the rights and the command', async () => {
    await plane.seed(cluster());
    const before = await plane.names('Pod');

    const report = await sweep('apply', await podRights(), TRYING_FAILING);

    expect(report).toMatchObject({
      code: 1,
      status: 'partial',
      errors: [
        {
          message: expect.stringContaining('list cronjobs.batch in shop'),
          hint: expect.stringContaining('kubesweep rbac'),
        },
      ],
    });
    expect(report.outcomes).toEqual(Object.fromEntries(before.map((id) => [id, 'blocked Forbidden'])));
    expect(await plane.names('Pod')).toEqual(before);
  });

  test('in a dump is one warning, and no owned pod that may run is forced', async () => {
    await plane.seed(cluster());
    const { stdout } = await plane.kubectl(['get', 'namespaces,nodes,pods', '-A', '-o', 'json']);

    const report = await sweep('plan', '', {}, '--only', 'pods', '--from', fileWith(stdout));

    expect(report).toMatchObject({ code: 0, errors: [], warnings: [{ hint: expect.stringContaining('kubectl get') }] });
    expect(report.outcomes).toEqual({
      'shop/dead': 'planned Evicted',
      'shop/dead-node': 'planned StuckTerminating',
      'shop/bare': 'planned StuckTerminating',
      'shop/stuck': 'blocked MayStillRun',
      'shop/daemon': 'blocked MayStillRun',
    });
  });

  test('in one namespace blocks nothing in another', async () => {
    await plane.seed([
      deployed('open/marked', evictedPod, { labels: KEEP }),
      deployed('open/dead', evictedPod),
      deployed('closed/dead', evictedPod),
    ]);
    await plane.grant('alice', [PROTECTING_READS], 'open');
    const policy = { namespaces: { include: ['open', 'closed'] } };

    expect((await sweep('apply', await podRights(), policy)).outcomes).toEqual({
      'open/dead': 'applied Evicted',
      'closed/dead': 'blocked Forbidden',
    });
    expect(await plane.names('Pod')).toEqual(['closed/dead', 'open/marked']);
  });

  test('by a fault is an error, and holds only the pods beneath it', async () => {
    await plane.seed([
      node('node-1'),
      deployed('shop/dead', evictedPod),
      deployed('shop/stuck', stuckPod),
      withPod(statefulSet('shop/stateful')),
      deployed('other/dead', evictedPod),
    ]);
    const { kubeconfig } = await through(({ path }) =>
      /shop\/(deployments|statefulsets)\//.test(path) ? faults.status(400) : undefined,
    );

    const report = await sweep('apply', kubeconfig);

    expect(report).toMatchObject({ code: 1, errors: [{}, {}, {}], warnings: [] });
    expect(await plane.names('Pod')).toEqual(['shop/dead', 'shop/stateful', 'shop/stuck']);
  });
});

describe('reads follow the litter', () => {
  async function ownerReads(objects: (Fixture | Fixture[])[]) {
    await plane.seed([node('node-1'), ...objects]);
    const { kubeconfig, proxy } = await through(() => undefined);
    const { outcomes } = await sweep('plan', kubeconfig);
    const reads = (await plane.audit.events()).flatMap(({ verb, objectRef }) =>
      ['apps', 'batch'].includes(objectRef?.apiGroup ?? '')
        ? `${verb} ${objectRef?.resource} ${objectRef?.name ?? '*'}`
        : [],
    );
    const whole = proxy.requests.filter(
      ({ path, headers }) => path.startsWith('/apis/apps') && !headers.accept?.includes('PartialObjectMetadata'),
    );
    return {
      litter: Object.keys(outcomes).toSorted(),
      reads: reads.toSorted(),
      whole: whole.map(({ path }) => path).toSorted(),
    };
  }

  const ALONG = ['cronjobs', 'daemonsets', 'deployments', 'jobs', 'replicasets', 'statefulsets'].map(
    (kind) => `list ${kind} *`,
  );

  test('none where no pod would go', async () => {
    const clean = [
      deployed('shop/running', runningPod),
      withPod(statefulSet('shop/recent'), (id, options) => evictedPod(id, { ...options, ended: '1m' })),
      namespace('bank', { labels: KEEP }),
      deployed('bank/stuck', stuckPod),
      withPod(statefulSet('bank/db')),
    ];
    expect(await ownerReads(clean)).toEqual({ litter: [], reads: [], whole: [] });
  });

  test('one GET for each of a few owners, and one list of metadata for each kind that could go along', async () => {
    const web = deployed('shop/web', evictedPod);
    const siblings = several(30, (n) => evictedPod(`shop/web-${n}`, { controller: web[1] }));

    expect(
      await ownerReads([web, siblings, deployed('shop/api', stuckPod), deployed('shop/idle', runningPod)]),
    ).toEqual({
      litter: ['shop/api', 'shop/web', ...siblings.map(idOf)].toSorted(),
      reads: [
        'get deployments api',
        'get deployments api',
        'get deployments web',
        'get replicasets api',
        'get replicasets web',
        ...ALONG,
      ],
      whole: ['/apis/apps/v1/namespaces/shop/deployments/api'],
    });
  });

  test('one list for each kind of owner where there are many', async () => {
    const ids = several(30, (n) => `team-${n % 3}/web-${n}`);

    expect(
      await ownerReads([
        ...ids.map((id) => deployed(id, evictedPod)),
        deployed('team-0/marked', evictedPod, { labels: KEEP }),
      ]),
    ).toEqual({
      litter: ids.toSorted(),
      reads: ['list deployments *', 'list replicasets *', ...ALONG].toSorted(),
      whole: [],
    });
  });
});

test('an owner of a kind that the cluster no longer serves is gone', async () => {
  await plane.seed(several(25, (n) => evictedPod(`shop/p${n}`, { controller: revision(`shop/web-${n}`) })));
  expect([(await sweep('apply', admin())).status, await plane.names('Pod')]).toEqual(['ok', []]);
});
