import { compareText, getOrAdd, groupBy, unique } from '../base/collections.ts';
import { clusterId, shortArn } from '../contract/cluster.ts';
import type { ClusterIdentity } from '../contract/cluster.ts';
import { causeOf, namespaceOf, stemOf, workloadOf } from '../contract/grouping.ts';
import type { Action } from '../contract/report.ts';
import { NONE } from '../contract/top.ts';
import type { Count, Day, Dimension, Shares, Top } from '../contract/top.ts';

/** Objects that a store has counted already have a `stem` in place of a name, and a Namespace among them has its `namespace` set. */
type Counted = Pick<Action, 'kind' | 'namespace' | 'workload' | 'owner' | 'node' | 'cause' | 'reason' | 'rule'> & {
  name?: string;
  stem?: string | undefined;
};

/** Objects that are alike in every dimension, on one day. */
type Heap = Record<Dimension, string> & { clusterName: string; day: string | undefined; count: number };

/** Counts litter without holding it, so that a month of removals costs no more than its variety. */
export class Tally {
  readonly #heaps = new Map<string, Heap>();

  /** `time` is RFC 3339, in UTC. */
  add(cluster: Pick<ClusterIdentity, 'name' | 'arn'>, object: Counted, time: string | undefined): void {
    const named = { name: NONE, ...object };
    const like = {
      cluster: clusterId(cluster),
      clusterName: cluster.name,
      namespace: namespaceOf(named) ?? NONE,
      workload: workloadOf(object) ?? object.stem ?? stemOf(named),
      kind: object.kind,
      node: object.node ?? NONE,
      cause: causeOf(object),
      day: time?.split('T')[0],
    };
    getOrAdd(this.#heaps, JSON.stringify(like), () => ({ ...like, count: 0 })).count += 1;
  }

  rankedBy(by: Dimension): Omit<Top, 'errors' | 'warnings'> {
    const heaps = withUniqueNames([...this.#heaps.values()]);
    const rows = ranked(heaps, by);
    const byKey = groupBy(heaps, (heap) => heap[by]);
    return {
      by,
      rows,
      details: rows.map(({ key }) => {
        const own = byKey.get(key) ?? [];
        return { key, shares: sharesOf(own), days: byDay(own).map(([day]) => day) };
      }),
      days: byDay(heaps).map(([day, own]) => ({ ...day, most: commonest(ranked(own, by)) })),
    };
  }
}

/** A name is told in full only where its short form stands for several: `shop/Deployment/web`, or a cluster's ARN. */
function withUniqueNames(heaps: readonly Heap[]): Heap[] {
  const repeated = (name: keyof Heap, scope: keyof Heap): Set<unknown> =>
    new Set(
      [...groupBy(heaps, (heap) => heap[name])]
        .filter(([, same]) => unique(same.map((heap) => heap[scope])).length > 1)
        .map(([key]) => key),
    );
  const [workloads, clusters] = [repeated('workload', 'namespace'), repeated('clusterName', 'cluster')];
  return heaps.map((heap) => ({
    ...heap,
    workload:
      workloads.has(heap.workload) && heap.namespace !== NONE ? `${heap.namespace}/${heap.workload}` : heap.workload,
    cluster: clusters.has(heap.clusterName) ? shortArn(heap.cluster) : heap.clusterName,
  }));
}

function ranked(heaps: readonly Heap[], by: Dimension): Count[] {
  return [...groupBy(heaps, (heap) => heap[by])]
    .map(([key, same]) => ({ key, count: sumOf(same) }))
    .toSorted((a, b) => b.count - a.count || compareText(a.key, b.key));
}

function sharesOf(heaps: readonly Heap[]): Shares {
  const share = (dimension: Dimension): Shares[Dimension] => {
    const counts = ranked(heaps, dimension);
    return { ...commonest(counts), values: counts.length };
  };
  return {
    workload: share('workload'),
    cause: share('cause'),
    node: share('node'),
    namespace: share('namespace'),
    cluster: share('cluster'),
    kind: share('kind'),
  };
}

function byDay(heaps: readonly Heap[]): [Day, Heap[]][] {
  return [...groupBy(heaps, ({ day }) => day)]
    .flatMap(([day, own]): [Day, Heap[]][] => (day === undefined ? [] : [[{ day, count: sumOf(own) }, own]]))
    .toSorted(([a], [b]) => compareText(a.day, b.day));
}

function commonest([first]: readonly Count[]): Count {
  return first ?? { key: NONE, count: 0 };
}

function sumOf(heaps: readonly Heap[]): number {
  return heaps.reduce((sum, { count }) => sum + count, 0);
}
