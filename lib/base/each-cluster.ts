import pLimit from 'p-limit';

const CLUSTERS_AT_ONCE = 24;

export interface LoopOptions {
  atOnce?: number | undefined;
  /** Told as each cluster ends, however it ends. */
  onDone?: (() => void) | undefined;
}

/**
 * The loop over a fleet, for sweeps and for every command. Clusters start in the order given, and the results keep it.
 * `work` is told how long its cluster waited, and should turn a cluster's failure into a result, so that it hides no other.
 */
export function eachCluster<C, R>(
  clusters: readonly C[],
  work: (cluster: C, waitedMs: number) => Promise<R>,
  { atOnce = CLUSTERS_AT_ONCE, onDone }: LoopOptions = {},
): Promise<R[]> {
  const startedAt = performance.now();
  return pLimit(atOnce).map(clusters, (cluster) => work(cluster, performance.now() - startedAt).finally(onDone));
}
