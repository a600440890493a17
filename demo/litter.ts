import {
  configGc,
  configuration,
  endedPod,
  evictedPod,
  namespace,
  node,
  podAutoscaler,
  revision,
  route,
  runningPod,
  service,
  stuckPod,
  type Fixture,
} from '../test/support/fixtures/index.ts';

export const POLICY = `pods:
  dead:
    rules: [{ namespaces: ["etl-*"], labels: { spark-role: executor }, after: 6h }]
nodes:
  conditions: [{ type: KernelDeadlock, heartbeatOlderThan: 1d }]
`;

/** An object, and what must become of it. */
export interface Specimen {
  object: Fixture;
  fate: 'goes' | 'stays' | 'blocked';
  /** The reason code that the report must give. */
  reason: string;
  /** For one that stays, which a report only counts: what it is. */
  note?: string;
}

export interface Scene {
  name: string;
  knative: boolean;
  specimens: Specimen[];
  /** Objects that are not judged themselves. */
  props: Fixture[];
}

const goes = (reason: string, ...objects: Fixture[]): Specimen[] =>
  objects.map((object) => ({ object, fate: 'goes', reason }));
const blocked = (reason: string, object: Fixture): Specimen[] => [{ object, fate: 'blocked', reason }];
const stays = (reason: string, note: string, ...objects: Fixture[]): Specimen[] =>
  objects.map((object) => ({ object, fate: 'stays', reason, note }));

/** Pods of one ReplicaSet. */
function replicas(id: string, suffixes: string[], make: (id: string, at: number) => Fixture): Fixture[] {
  return suffixes.map((suffix, at) => {
    const pod = make(`${id}-${suffix}`, at);
    for (const owner of pod.metadata.ownerReferences ?? []) owner.name = id.slice(id.indexOf('/') + 1);
    return pod;
  });
}

function production(): Scene {
  const host = 'ip-10-0-1-17';
  const silent = 'ip-10-0-2-84';
  const on = { node: host };
  const thumbs = (generation: number, lastActive: string, options = {}): Fixture =>
    revision(`media/thumbs-000${generation}`, { lastActive, service: 'thumbs', ...options });
  const traffic = [
    { revisionName: 'thumbs-00017', percent: 100 },
    { revisionName: 'thumbs-00012', percent: 0, tag: 'rollback' },
  ];
  return {
    name: 'prod-eu',
    knative: true,
    specimens: [
      goes(
        'Evicted',
        ...replicas('shop/checkout-7d9f6', ['x2k4q', 'm8wzt', 'b5rnc', 'q7hdl'], (id, at) =>
          evictedPod(id, { ...on, ended: `${3 + at * 7}h` }),
        ),
      ),
      goes(
        'DeadReason',
        ...replicas('shop/search-5c8b4', ['t9vfp'], (id) => endedPod(id, { ...on, reason: 'OutOfcpu' })),
      ),
      goes('Disrupted', endedPod('media/transcode-4wq8n', { ...on, owner: 'Job', disrupted: true, ended: '2d' })),
      goes('StuckTerminating', stuckPod('data/kafka-2', { owner: 'StatefulSet', pvc: true, node: 'ip-10-0-3-9' })),
      blocked('MayStillRun', stuckPod('data/postgres-0', { owner: 'StatefulSet', pvc: true, node: silent })),
      stays('NotEnded', 'running', ...replicas('shop/checkout-7d9f6', ['h4s6j', 'z3lpw'], (id) => runningPod(id, on))),
      stays('RecentlyEnded', 'evicted ten minutes ago', evictedPod('shop/cart-66b7d-k2x9v', { ...on, ended: '10m' })),
      stays('NoRuleMatches', "a Job's own failure", endedPod('data/migrate-8fj2d', { ...on, owner: 'Job' })),

      goes('StaleRevision', thumbs(10, '21d'), thumbs(11, '18d'), thumbs(14, '9d')),
      stays('Routed', 'tagged at 0% of traffic', thumbs(12, '16d')),
      blocked('StillRunning', thumbs(13, '12d')),
      stays('WithinMinimum', 'config-gc retains two', thumbs(15, '6d'), thumbs(16, '4d')),
      stays('LatestReady', 'serving', thumbs(17, '4d', { routingState: 'active' })),
      stays('LatestCreated', 'failed; Knative would recreate it', thumbs(18, '3d', { ready: false })),

      goes('StaleCondition', node(host, { conditions: [{ type: 'KernelDeadlock', heartbeat: '12d' }] })),
      stays('NoStaleCondition', 'not answering, but not known to be dead', node(silent, { ready: 'Unknown' })),
    ].flat(),
    props: [
      configGc({ 'min-non-active-revisions': '2' }),
      service('media/thumbs', { traffic }),
      route('media/thumbs', { traffic }),
      configuration('media/thumbs', { latestReady: 'thumbs-00017', latestCreated: 'thumbs-00018', service: 'thumbs' }),
      podAutoscaler('media/thumbs-00013', { active: 'True', scale: 1 }),
    ],
  };
}

function staging(): Scene {
  const on = { node: 'ip-10-8-0-41' };
  const spark = (name: string, role: string): Fixture =>
    endedPod(`etl-nightly/${name}`, {
      ...on,
      owner: 'None',
      phase: 'Succeeded',
      ended: '14h',
      labels: { 'spark-role': role },
    });
  return {
    name: 'staging',
    knative: false,
    specimens: [
      goes('Rule', ...[1, 2, 3].map((n) => spark(`orders-exec-${n}`, 'executor'))),
      goes('OwnerKind', ...replicas('preview/web-84c5f', ['d6gtm'], (id) => endedPod(id, { ...on, ended: '5d' }))),
      goes('StuckTerminating', stuckPod('kube-system/fluent-bit-r7c2x', { ...on, owner: 'DaemonSet', deleted: '3h' })),
      blocked('Finalizers', evictedPod('preview/api-59d7c-w4n8b', { ...on, finalizers: ['example.com/backup'] })),
      stays('NoRuleMatches', 'the rule takes only executors', spark('orders-driver', 'driver')),
      stays('KeepMark', 'evicted, in a marked namespace', evictedPod('forensics/api-6f4d9-p3j7s', on)),
      stays('WithinGrace', 'shutting down', stuckPod('preview/web-84c5f-v9q2k', { ...on, deleted: '-10m' })),
      stays('NoStaleCondition', 'healthy', node(on.node)),
    ].flat(),
    props: [namespace('forensics', { labels: { 'kubesweep/keep': 'true' } })],
  };
}

export const scenes = (): Scene[] => [production(), staging()];
