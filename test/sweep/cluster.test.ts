import { describe, expect, test } from 'vitest';
import {
  configGc,
  configuration,
  endedPod,
  evictedPod,
  faults,
  idOf,
  KEEP,
  namespace,
  node,
  OUT_OF_SERVICE,
  podAutoscaler,
  revision,
  route,
  runningPod,
  service,
  stuckPod,
} from '../support/index.ts';
import { useControlPlane, useFaultProxy } from '../support/vitest/use.ts';
import { idsOf, several, sweep } from './run.ts';

const plane = await useControlPlane({ knative: true });
const proxy = await useFaultProxy(plane);
const kubeconfig = plane.kubeconfig({ server: proxy });
const plan = (policy?: object, ...flags: string[]) => sweep('plan', kubeconfig, policy, ...flags);
const apply = (policy?: object, ...flags: string[]) => sweep('apply', kubeconfig, policy, ...flags);

const NO_MINIMUM = { revisions: { minNonActiveRevisions: 0, lastPinned: { minimumGenerations: 0 } } };
const OLD_CONDITIONS = { nodes: { conditions: [{ type: 'Old', heartbeatOlderThan: '1d' }] } };
const FORCED = 'applied StuckTerminating';

const staleNode = (name: string, options = {}) =>
  node(name, { conditions: [{ type: 'Old', heartbeat: '3d' }], ...options });
const conditionsOf = async (name: string) =>
  (await plane.get<{ status: { conditions: { type: string }[] } }>('Node', name)).status.conditions.map(
    ({ type }) => type,
  );
const paths = () => proxy.requests.map(({ path }) => path);
/** One candidate of each namespaced sort. */
const litter = (ns: string) => [
  evictedPod(`${ns}/dead`),
  stuckPod(`${ns}/stuck`),
  configuration(`${ns}/web`),
  revision(`${ns}/web-1`),
];
const survivors = async () => [...(await plane.names('Pod')), ...(await plane.names('Revision'))].toSorted();
const untouched = (...namespaces: string[]) => namespaces.flatMap((ns) => [`${ns}/dead`, `${ns}/stuck`, `${ns}/web-1`]);

describe('pods', () => {
  test('dead pods go, and those that only look dead stay', async () => {
    const critical = { priorityClassName: 'system-cluster-critical', priority: 2_000_000_000 };
    const stay = [
      runningPod('a/terminated-but-running', { reason: 'Terminated' }),
      endedPod('a/job-failed', { owner: 'Job', exitCode: 2 }),
      endedPod('a/batch', { owner: 'None', phase: 'Succeeded', ended: '1d' }),
      evictedPod('a/recent', { ended: '10m' }),
      evictedPod('a/mirror', { owner: 'Node', annotations: { 'kubernetes.io/config.mirror': 'x' } }),
      evictedPod('a/held', { finalizers: ['example.com/backup'] }),
    ];
    await plane.seed([
      stay,
      evictedPod('a/no-statuses', { owner: 'StatefulSet' }),
      evictedPod('a/no-owner', { owner: 'None' }),
      evictedPod('kube-system/critical', { spec: critical }),
      endedPod('a/out-of-cpu', { owner: 'Job', reason: 'OutOfcpu' }),
      endedPod('a/preempted', { owner: 'Job', disrupted: true }),
      endedPod('a/replica', { phase: 'Succeeded' }),
    ]);

    const { code, outcomes, kept, actions } = await apply();
    expect(outcomes).toEqual({
      'a/no-statuses': 'applied Evicted',
      'a/no-owner': 'applied Evicted',
      'kube-system/critical': 'applied Evicted',
      'a/out-of-cpu': 'applied DeadReason',
      'a/preempted': 'applied Disrupted',
      'a/replica': 'applied OwnerKind',
      'a/held': 'blocked Finalizers',
    });
    expect(code).toBe(0);
    expect(kept).toEqual({ NotEnded: 1, NoRuleMatches: 2, RecentlyEnded: 1, MirrorPod: 1 });
    expect(await plane.names('Pod')).toEqual(idsOf(stay, 'Pod'));
    expect(actions.find(({ name }) => name === 'held')?.message).toContain('example.com/backup');
    expect(paths()).not.toContain('/api/v1/namespaces/a/pods/held');

    const rules = [{ phase: 'Succeeded', ownerKinds: ['None'], after: '6h' }];
    await apply({ pods: { dead: { rules } } });
    expect(await plane.names('Pod')).toEqual(idsOf(stay, 'Pod').filter((id) => id !== 'a/batch'));
  });

  test('a stuck pod that holds state is blocked until its node is dead', async () => {
    const stateful = [
      stuckPod('db/statefulset', { owner: 'StatefulSet' }),
      stuckPod('db/operator', { owner: 'PostgresCluster' }),
      stuckPod('db/claim', { pvc: true }),
      stuckPod('db/eni', { annotations: { 'vpc.amazonaws.com/pod-eni': '[]' } }),
    ];
    await plane.seed([
      node('node-1', { ready: 'Unknown' }),
      node('fenced', { ready: false, taints: [OUT_OF_SERVICE] }),
      stateful,
      stuckPod('db/fenced', { owner: 'StatefulSet', node: 'fenced' }),
      endedPod('db/ended', { owner: 'StatefulSet', deleted: '1h' }),
      stuckPod('db/stateless'),
      stuckPod('db/leaving', { deleted: '-10m' }),
    ]);
    const each = (outcome: string) => Object.fromEntries(stateful.map((pod) => [idOf(pod), outcome]));

    expect((await apply()).outcomes).toEqual({
      ...each('blocked MayStillRun'),
      'db/fenced': FORCED,
      'db/ended': FORCED,
      'db/stateless': FORCED,
    });
    expect(await plane.names('Pod')).toEqual([...idsOf(stateful, 'Pod'), 'db/leaving'].toSorted());

    await plane.delete('Node', 'node-1');
    expect((await apply()).outcomes).toEqual(each(FORCED));
    expect(await plane.names('Pod')).toEqual(['db/leaving']);
  });

  test('a node that cannot be read is not taken for dead', async () => {
    await plane.seed([stuckPod('db/main', { owner: 'StatefulSet' }), evictedPod('db/dead')]);
    proxy.hook = ({ path }) => (path.includes('/nodes/') ? faults.status(403) : undefined);
    expect(await apply()).toMatchObject({ code: 1, status: 'partial', outcomes: { 'db/main': 'blocked Forbidden' } });
    expect(await plane.names('Pod')).toEqual(['db/main']);
  });

  test('an outage is counted over the whole scope, also in a narrowed run', async () => {
    await plane.seed([
      node('node-1'),
      stuckPod('a/live-node'),
      stuckPod('a/dead-node', { node: 'gone' }),
      endedPod('a/ended', { deleted: '1h' }),
      stuckPod('b/marked', { labels: KEEP }),
      stuckPod('b/not-counted-finalizer', { finalizers: ['a/b'] }),
      stuckPod('b/not-counted-recent', { deleted: '-10m' }),
      stuckPod('excluded/not-counted'),
    ]);
    const above = (outageAbove: number) => ({
      namespaces: { exclude: ['excluded'] },
      pods: { stuck: { outageAbove } },
    });
    const runs = [plan(above(4)), plan(above(4), '-n', 'a'), plan(above(3))];
    expect((await Promise.all(runs)).map(({ outcomes }) => outcomes['a/live-node'])).toEqual([
      'planned StuckTerminating',
      'planned StuckTerminating',
      'blocked Outage',
    ]);

    expect((await apply(above(3), '-n', 'a')).outcomes).toEqual({
      'a/live-node': 'blocked Outage',
      'a/dead-node': FORCED,
      'a/ended': FORCED,
    });
    expect(await plane.names('Pod', 'a')).toEqual(['a/live-node']);
  });

  test('a narrowed run that may not count the whole scope does not rule an outage out', async () => {
    await plane.seed([node('node-1'), stuckPod('a/stuck')]);
    proxy.hook = ({ path }) => (path === '/api/v1/pods' ? faults.status(403) : undefined);
    expect(await apply({}, '-n', 'a')).toMatchObject({ status: 'partial', outcomes: { 'a/stuck': 'blocked Outage' } });
    expect(await plane.names('Pod')).toEqual(['a/stuck']);
  });
});

describe('Revisions', () => {
  test('those in use stay, however old, and the idle beside them go', async () => {
    const latest = { revisionName: 'web-8', percent: 100 };
    const stay = [
      revision('a/web-2'),
      revision('a/web-3'),
      revision('a/web-4'),
      revision('a/web-5', { routingState: 'active' }),
      revision('a/web-6', { lastActive: '20h' }),
      revision('a/web-7', { annotations: { 'serving.knative.dev/no-gc': 'true' } }),
      revision('a/web-8', { routingState: 'active' }),
      revision('a/web-9', { ready: false }),
      revision('a/orphan-1'),
      revision('a/behind-1'),
      revision('old/app-2', { routingState: null }),
      revision('old/app-3', { routingState: null, lastPinned: '1h' }),
    ];
    await plane.seed([
      stay,
      revision('a/web-1'),
      podAutoscaler('a/web-1'),
      podAutoscaler('a/web-6', { active: 'True', scale: 1 }),
      configuration('a/web', { latestReady: 'web-8', latestCreated: 'web-9' }),
      configuration('a/behind', { behind: true }),
      route('a/tagged', { specTraffic: [latest, { revisionName: 'web-2', percent: 0, tag: 'old' }] }),
      route('a/rolling', { specTraffic: [latest], statusTraffic: ['web-3'] }),
      service('a/web', { specTraffic: ['web-4'] }),
      configuration('old/app'),
      revision('old/app-1', { routingState: null, lastPinned: '9d' }),
    ]);

    const { outcomes, kept } = await apply(NO_MINIMUM);
    expect(outcomes).toEqual({ 'a/web-1': 'applied StaleRevision', 'old/app-1': 'applied StaleRevision' });
    expect(await plane.names('Revision')).toEqual(idsOf(stay, 'Revision'));
    expect(kept).toEqual({
      Routed: 3,
      NotReserve: 1,
      Running: 1,
      NoGc: 1,
      LatestReady: 1,
      LatestCreated: 1,
      NoConfiguration: 1,
      ConfigurationBehind: 1,
      NeverPinned: 1,
      RecentlyActive: 1,
    });
  });

  test('with only a maximum of 2, the 2 most recently active of 6 stay', async () => {
    const ages = ['5d', '1h', '9d', '2h', '3d', '4d'];
    await plane.seed([configuration('a/web'), several(6, (n) => revision(`a/web-${n}`, { lastActive: ages[n - 1] }))]);
    const durations = { retainSinceCreateTime: 'disabled', retainSinceLastActiveTime: 'disabled' };
    await apply({ revisions: { minNonActiveRevisions: 0, maxNonActiveRevisions: 2, ...durations } });
    expect(await plane.names('Revision')).toEqual(['a/web-2', 'a/web-4']);
  });

  test("the cluster's config-gc holds where the policy sets no retention", async () => {
    const thirty = several(30, (n) => revision(`a/web-${n}`));
    await plane.seed([configuration('a/web'), thirty, configGc({ 'min-non-active-revisions': '50' })]);
    const [respected, overruled, elsewhere] = await Promise.all([
      apply(),
      plan({ revisions: { minNonActiveRevisions: 29 } }),
      plan({ revisions: { knativeNamespace: 'other' } }),
    ]);
    expect(respected).toMatchObject({ status: 'ok', actions: [], kept: { WithinMinimum: 30 } });
    expect(await plane.names('Revision')).toEqual(idsOf(thirty, 'Revision'));
    expect(Object.keys(overruled.outcomes)).toEqual(['a/web-1']);
    expect(new Set(Object.keys(elsewhere.outcomes))).toEqual(new Set(several(10, (n) => `a/web-${n}`)));
  });

  test.each([
    ['config-gc cannot be parsed', 'none', 'retain-since-create-time'],
    ['config-gc cannot be read', 'config-gc', 'config-gc'],
    ['Routes cannot be read', 'routes', 'routes'],
    ['PodAutoscalers cannot be read', 'podautoscalers', 'podautoscalers'],
  ])('where %s, none is deleted, and pods still are', async (_, denied, told) => {
    await plane.seed([litter('a'), configGc({ 'retain-since-create-time': denied === 'none' ? '2d' : '48h' })]);
    proxy.hook = ({ path }) => (path.endsWith(`/${denied}`) ? faults.status(403) : undefined);
    expect(await apply(NO_MINIMUM)).toMatchObject({
      code: 1,
      status: 'partial',
      errors: [{ message: expect.stringContaining(told) }],
    });
    expect(await survivors()).toEqual(['a/web-1']);
  });
});

describe('node conditions', () => {
  test('stale listed ones go, and the rest of the node stays as it is', async () => {
    const conditions = ['Old', 'Obsolete', 'OutOfDisk', 'Unlisted'].map((type) => ({ type, heartbeat: '3d' }));
    await plane.seed([
      node('stale', { conditions }),
      node('fresh', { conditions: [{ type: 'Old', heartbeat: '1m' }] }),
      staleNode('marked', { labels: KEEP }),
    ]);
    const byVersion = [
      { type: 'Obsolete', versions: '>=1.20' },
      { type: 'OutOfDisk', versions: '<1.20' },
    ];
    const { outcomes } = await apply({ nodes: { conditions: [...OLD_CONDITIONS.nodes.conditions, ...byVersion] } });
    expect(outcomes).toEqual({ stale: 'applied StaleCondition' });
    expect(await Promise.all(['stale', 'fresh', 'marked'].map(conditionsOf))).toEqual([
      ['Ready', 'OutOfDisk', 'Unlisted'],
      ['Ready', 'Old'],
      ['Ready', 'Old'],
    ]);
  });

  test('nodes are not listed where no entry applies, or the run is narrowed to namespaces', async () => {
    await plane.seed([staleNode('n')]);
    const runs = await Promise.all([apply(), apply(OLD_CONDITIONS, '-n', 'default')]);
    expect(runs.map(({ status }) => status)).toEqual(['ok', 'ok']);
    expect(paths().filter((path) => path.includes('/nodes'))).toEqual([]);
  });
});

describe('scope', () => {
  test('every policy leaves alone what is excluded, unselected or marked', async () => {
    const labels = { sweep: 'yes' };
    const spared = ['other', 'team-both', 'team-marked', 'team-noted', 'team-unlabelled'];
    await plane.seed([
      [...spared, 'team-a', 'team-b'].flatMap(litter),
      ['other', 'team-both', 'team-a'].map((name) => namespace(name, { labels })),
      namespace('team-b', { labels: { ...labels, 'kubesweep/keep': 'false' } }),
      namespace('team-marked', { labels: { ...labels, ...KEEP } }),
      namespace('team-noted', { labels, annotations: { 'kubesweep/keep': 'incident' } }),
      evictedPod('team-a/dead', { labels: KEEP }),
      stuckPod('team-a/stuck', { annotations: KEEP }),
      service('team-a/web', { annotations: KEEP }),
    ]);
    const { kept } = await apply({ ...NO_MINIMUM, namespaces: { include: ['team-*'], exclude: ['*-both'], labels } });
    expect(await survivors()).toEqual(untouched(...spared, 'team-a').toSorted());
    expect(kept).toEqual({ OutOfScope: 9, KeepMark: 9 });
  });

  test('a few named namespaces are asked one by one, and nothing is listed across the cluster', async () => {
    await plane.seed(['a', 'b', 'c', 'd'].flatMap(litter));
    const { status } = await apply({
      ...NO_MINIMUM,
      namespaces: { include: ['a', 'b', 'c', 'absent'], exclude: ['c'] },
    });
    expect(status).toBe('ok');
    expect(await survivors()).toEqual(untouched('c', 'd'));
    const lists = (await plane.audit.events()).filter(({ verb }) => verb === 'list');
    expect(new Set(lists.map(({ objectRef }) => objectRef?.namespace))).toEqual(new Set(['a', 'b', 'absent']));
  });

  test('a flag cannot widen it, and a run that looks at nothing says so', async () => {
    await plane.seed(litter('a'));
    const runs = await Promise.all([
      apply({ ...NO_MINIMUM, namespaces: { exclude: ['a'] } }, '-n', 'a'),
      apply({ ...NO_MINIMUM, namespaces: { include: [] } }),
    ]);
    expect(runs).toMatchObject([
      { warnings: [{ message: expect.stringContaining("outside the policy's scope") }] },
      { warnings: [{ message: expect.stringContaining('selects no namespace') }] },
    ]);
    expect(await survivors()).toEqual(untouched('a'));
  });

  test('where Namespaces cannot be read, nothing in them goes, and that is told once', async () => {
    await plane.seed(litter('a'));
    proxy.hook = ({ path }) => (path === '/api/v1/namespaces' ? faults.status(403) : undefined);
    expect(await apply(NO_MINIMUM)).toMatchObject({
      code: 1,
      errors: [{ message: expect.stringContaining('cannot list namespaces') }],
    });
    expect(await survivors()).toEqual(untouched('a'));
  });
});

describe('limits and writes', () => {
  test('under maxChanges, a plan and an apply name the same two', async () => {
    await plane.seed([litter('b'), several(3, (n) => evictedPod(`a/p-${n}`, { ended: `${n}d` }))]);
    const policy = { ...NO_MINIMUM, limits: { maxChanges: 2 } };
    const expected = (outcome: string) => ({
      'a/p-3': `${outcome} Evicted`,
      'b/web-1': `${outcome} StaleRevision`,
      'a/p-1': 'deferred Evicted',
      'a/p-2': 'deferred Evicted',
      'b/dead': 'deferred Evicted',
      'b/stuck': 'deferred StuckTerminating',
    });
    expect((await plan(policy)).outcomes).toEqual(expected('planned'));
    expect((await apply(policy)).outcomes).toEqual(expected('applied'));
    expect(await survivors()).toEqual(['a/p-1', 'a/p-2', 'b/dead', 'b/stuck']);
  });

  test('over abortAbove, all are blocked and nothing is written', async () => {
    await plane.seed(litter('a'));
    expect(await apply({ ...NO_MINIMUM, limits: { abortAbove: 2 } })).toMatchObject({
      code: 1,
      status: 'partial',
      outcomes: {
        'a/dead': 'blocked Evicted',
        'a/stuck': 'blocked StuckTerminating',
        'a/web-1': 'blocked StaleRevision',
      },
    });
    expect(await plane.audit.writes()).toEqual([]);
  });

  test('by the audit log: a plan only reads, each write has both preconditions, a second apply writes nothing', async () => {
    await plane.seed([litter('a'), staleNode('n'), runningPod('a/running')]);
    const policy = { ...NO_MINIMUM, ...OLD_CONDITIONS };
    const versionOf = async (kind: 'Pod' | 'Revision' | 'Node', id: string) => {
      const { uid, resourceVersion } = (await plane.get(kind, id)).metadata;
      return { uid, resourceVersion };
    };
    const deletion = async (kind: 'Pod' | 'Revision', id: string) => ({
      preconditions: await versionOf(kind, id),
      propagationPolicy: 'Background',
    });
    const expected = {
      'delete pods/dead': await deletion('Pod', 'a/dead'),
      'delete pods/stuck': { ...(await deletion('Pod', 'a/stuck')), gracePeriodSeconds: 0 },
      'delete revisions/web-1': await deletion('Revision', 'a/web-1'),
      'patch nodes/n/status': { metadata: await versionOf('Node', 'n') },
    };

    expect(Object.keys((await plan(policy)).outcomes).toSorted()).toEqual([...untouched('a'), 'n']);
    expect(new Set((await plane.audit.events()).map(({ verb }) => verb))).toEqual(new Set(['get', 'list']));

    await apply(policy);
    const writes = (await plane.audit.writes())
      .filter(({ objectRef }) => objectRef?.resource !== 'leases')
      .map(({ verb, objectRef: ref, requestObject }) => [
        `${verb} ${[ref?.resource, ref?.name, ref?.subresource].filter(Boolean).join('/')}`,
        requestObject,
      ]);
    expect(writes).toHaveLength(4);
    expect(Object.fromEntries(writes)).toMatchObject(expected);

    plane.audit.clear();
    expect(await apply(policy)).toMatchObject({ status: 'ok', actions: [] });
    expect(await plane.audit.writes()).toEqual([]);
    expect(await survivors()).toEqual(['a/running']);
  });
});
