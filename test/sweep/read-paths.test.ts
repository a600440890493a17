import { expect, onTestFinished, test } from 'vitest';
import {
  configGc,
  configuration,
  DEFAULT_VERSION,
  endedPod,
  evictedPod,
  KEEP,
  namespace,
  node,
  OLD_VERSION,
  podAutoscaler,
  replicaSet,
  revision,
  route,
  runningPod,
  startControlPlane,
  startFaultProxy,
  stuckPod,
  whyUnavailable,
  type FaultProxy,
  type Hook,
} from '../support/index.ts';
import { borrowControlPlane } from '../support/vitest/use.ts';
import { fileWith, several, sweep } from './run.ts';

const POLICY = {
  namespaces: { exclude: ['excluded'] },
  nodes: { conditions: [{ type: 'Old', heartbeatOlderThan: '1d' }] },
};
const DUMPED = 'namespaces,nodes,pods,replicasets,configmaps,revisions,configurations,routes,podautoscalers';

/** Each pod with what becomes of it in a namespace that is swept. */
const specimens = (ns: string) =>
  [
    [evictedPod(`${ns}/evicted`), 'planned Evicted'],
    [endedPod(`${ns}/succeeded`, { phase: 'Succeeded' }), 'planned OwnerKind'],
    [evictedPod(`${ns}/held`, { finalizers: ['a/b'] }), 'blocked Finalizers'],
    [stuckPod(`${ns}/stuck`), 'planned StuckTerminating'],
    [stuckPod(`${ns}/stuck-pending`, { status: { phase: 'Pending' } }), 'planned StuckTerminating'],
    [stuckPod(`${ns}/stuck-no-phase`, { status: { phase: undefined } }), 'planned StuckTerminating'],
    [endedPod(`${ns}/stuck-ended`, { owner: 'Job', deleted: '1h' }), 'planned StuckTerminating'],
    [stuckPod(`${ns}/stuck-no-node`, { owner: 'StatefulSet', node: 'gone' }), 'planned StuckTerminating'],
    [stuckPod(`${ns}/stuck-claim`, { pvc: true, status: { phase: 'Unknown' } }), 'blocked MayStillRun'],
    [stuckPod(`${ns}/stuck-held`, { finalizers: ['a/b'] }), 'blocked Finalizers'],
    [stuckPod(`${ns}/stuck-marked`, { annotations: KEEP })],
    [stuckPod(`${ns}/stuck-mirror`, { annotations: { 'kubernetes.io/config.mirror': 'x' } })],
    [stuckPod(`${ns}/leaving`, { deleted: '-1h', labels: KEEP })],
    [runningPod(`${ns}/running-marked`, { labels: KEEP, annotations: { note: 'größer 🧹' } })],
    [runningPod(`${ns}/no-phase`, { status: { phase: undefined } })],
    [evictedPod(`${ns}/recent`, { ended: '1m' })],
    [endedPod(`${ns}/job`, { owner: 'Job' })],
  ] as const;

// The specimens lie on both sides of enough filler for several pages in every form of list.
const cluster = () => [
  ...['a', 'excluded', 'marked', 'z'].flatMap((ns) => specimens(ns).map(([pod]) => pod)),
  ...several(2000, (n) => runningPod(`filler/running-${n}`)),
  ...several(500, (n) => endedPod(`filler/job-${n}`, { owner: 'Job' })),
  namespace('marked', { labels: KEEP }),
  node('node-1', { conditions: [{ type: 'Old', heartbeat: '3d' }] }),
  node('node-2'),
  // A dump with none of a kind in a namespace counts as lacking that kind there.
  replicaSet('a/other'),
  replicaSet('z/other'),
  configGc({ 'min-non-active-revisions': '1' }),
  configuration('a/web', { latestReady: 'web-5' }),
  ...several(5, (n) => revision(`a/web-${n}`)),
  route('a/web', { traffic: ['web-2'] }),
  podAutoscaler('a/web-3', { scale: 1 }),
];

const EXPECTED = {
  outcomes: {
    ...Object.fromEntries(
      ['a', 'z'].flatMap((ns) =>
        specimens(ns).flatMap(([pod, outcome]) => (outcome ? [[`${ns}/${pod.metadata.name}`, outcome]] : [])),
      ),
    ),
    'a/web-1': 'planned StaleRevision',
    'a/web-3': 'blocked StillRunning',
    'node-1': 'planned StaleCondition',
  },
  kept: {
    NotEnded: 2004,
    NoRuleMatches: 502,
    OutOfScope: 17,
    KeepMark: 19,
    MirrorPod: 2,
    WithinGrace: 2,
    RecentlyEnded: 2,
    LatestReady: 1,
    Routed: 1,
    WithinMinimum: 1,
    NoStaleCondition: 1,
  },
};

const accepting =
  (accept: (asked: string) => string): Hook =>
  ({ headers }) => ({ headers: { accept: accept(headers.accept ?? '') } });
const verdictsOf = ({ outcomes, kept }: Awaited<ReturnType<typeof sweep>>) => ({ outcomes, kept });
const podGets = ({ requests }: FaultProxy) => requests.filter(({ path }) => path.includes('/pods/'));

async function controlPlaneOf(version: string) {
  if (version === DEFAULT_VERSION) return borrowControlPlane({ knative: true });
  const plane = await startControlPlane({ version, knative: true });
  onTestFinished(() => plane.stop());
  return plane;
}

test.for([DEFAULT_VERSION, OLD_VERSION])(
  'on Kubernetes %s, every way of reading a cluster reaches the same verdicts',
  async (version, { skip }) => {
    const missing = whyUnavailable(version);
    skip(Boolean(missing) && !process.env.CI, missing);
    const plane = await controlPlaneOf(version);
    await plane.seed(cluster());
    const through = async (hook?: Hook, ...flags: string[]) => {
      const proxy = await startFaultProxy(plane, { hook });
      onTestFinished(() => proxy.stop());
      return {
        proxy,
        verdicts: verdictsOf(await sweep('plan', plane.kubeconfig({ server: proxy }), POLICY, ...flags)),
      };
    };
    const fromDump = async () => {
      const { stdout } = await plane.kubectl(['get', DUMPED, '-A', '-o', 'json']);
      return verdictsOf(await sweep('plan', '', POLICY, '--from', fileWith(stdout)));
    };

    const [fast, metadata, whole, narrowed, dumped] = await Promise.all([
      through(),
      through(accepting((asked) => asked.replace('vnd.kubernetes.protobuf', 'json'))),
      through(accepting(() => 'application/json')),
      through(undefined, '-n', 'a', '-n', 'z'),
      fromDump(),
    ]);
    expect(fast.verdicts).toEqual(EXPECTED);
    expect(metadata.verdicts).toEqual(EXPECTED);
    expect(whole.verdicts).toEqual(EXPECTED);
    expect(dumped).toEqual(EXPECTED);

    // The fast path asked for protobuf, and both filtered lists had a second page.
    expect(fast.proxy.requests.some(({ headers }) => headers.accept?.includes('protobuf'))).toBe(true);
    const paged = fast.proxy.requests.filter(({ path, query }) => path === '/api/v1/pods' && query.has('continue'));
    expect(new Set(paged.map(({ query }) => query.get('fieldSelector'))).size).toBe(2);

    // Among many pods the stuck ones are fetched singly. Where they are a large share, they are listed again.
    expect(podGets(fast.proxy)).not.toEqual([]);
    expect(podGets(narrowed.proxy)).toEqual([]);
    expect({ ...narrowed.verdicts.outcomes, 'node-1': 'planned StaleCondition' }).toEqual(EXPECTED.outcomes);
    expect(narrowed.verdicts.kept).toEqual({
      ...EXPECTED.kept,
      NotEnded: 4,
      NoRuleMatches: 2,
      KeepMark: 2,
      OutOfScope: undefined,
      NoStaleCondition: undefined,
    });
  },
);
