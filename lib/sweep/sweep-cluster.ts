import { randomBytes } from 'node:crypto';
import { Executor } from '../apply/executor.ts';
import { abortAfter, anyOf, untilAborted } from '../base/abort.ts';
import type { Cached } from '../base/cached.ts';
import { OutOfTime, Paused } from '../base/stop.ts';
import { clusterId } from '../contract/cluster.ts';
import type { ClusterIdentity } from '../contract/cluster.ts';
import type { Action } from '../contract/report.ts';
import { actionOf } from '../scan/actions.ts';
import { choose } from '../scan/choose.ts';
import { Manifests } from '../scan/manifests.ts';
import { scanCluster } from '../scan/scan-cluster.ts';
import { Archive } from '../store/archive.ts';
import type { Store } from '../store/store.ts';
import { accountFor } from './approved.ts';
import { Progress } from './progress.ts';
import { resultOf } from './result.ts';
import type { ClusterResult } from './result.ts';
import { withConnection } from './target.ts';
import type { ClusterSweep, Connection } from './target.ts';

/** What the sweeps of one run share. */
export interface SweepOptions {
  runId: string;
  /** Who runs it, for whoever finds the Lease taken. */
  operator: string;
  /** The deadline, or Ctrl-C. */
  stop: AbortSignal;
  /** What a write in flight is given after `stop`. */
  graceMs: number;
  store?: Store | undefined;
  paused?: Cached<boolean> | undefined;
  /** By cluster id: what a person was shown and agreed to. Nothing else is changed. */
  approved?: ReadonlyMap<string, readonly Action[]> | undefined;
  /** Past this many actions, those that are deferred are only counted. Unset: all are listed. */
  mostActions?: number | undefined;
  /** Judge as if it were this much later. Only for plans. */
  aheadMs?: number | undefined;
  onPlanned?: ((cluster: ClusterIdentity, changes: number) => void) | undefined;
  /** Told of each change as soon as its outcome is known. */
  onSettled?: ((cluster: ClusterIdentity, action: Action) => void) | undefined;
}

/** Scans, chooses and applies for one cluster. It never throws: whatever goes wrong is in the result. */
export async function sweepCluster(sweep: ClusterSweep, options: SweepOptions): Promise<ClusterResult> {
  const progress = new Progress([], options.mostActions);
  const stop = anyOf(options.stop, clusterDeadline(sweep));
  try {
    stop.throwIfAborted();
    if (options.paused && (await untilAborted(options.paused.current(), stop))) throw new Paused();
    await withConnection(sweep, stop, (connection) =>
      sweepConnected(sweep, { ...options, stop }, connection, progress),
    );
  } catch (error) {
    progress.errors.push(error);
  }
  return resultOf(sweep, progress);
}

async function sweepConnected(
  sweep: ClusterSweep,
  options: SweepOptions,
  { client, reader }: Connection,
  progress: Progress,
): Promise<void> {
  const { target, settings, collectors, namespaces, mode } = sweep;
  const { identity } = target;
  const { runId, operator, store, paused, stop, graceMs } = options;
  progress.isConnected = true;

  const archiving =
    mode === 'apply' && store
      ? { archive: new Archive(store, runId, identity), manifests: new Manifests(reader, settings) }
      : undefined;
  const scan = await scanCluster(reader, {
    settings,
    collectors,
    namespaces,
    now: reader.now + (mode === 'plan' ? (options.aheadMs ?? 0) : 0),
    manifests: archiving?.manifests,
    patience: halfTime(sweep),
  });
  const approved = mode === 'apply' && options.approved ? (options.approved.get(clusterId(identity)) ?? []) : undefined;
  const choice = choose(scan.objects, settings.limits, approved);
  progress.scanned(scan, choice);

  const changes = Math.min(choice.queue.length, choice.cap);
  if (mode === 'plan' || changes === 0) progress.planned(choice);
  else {
    options.onPlanned?.(identity, changes);
    const executor = new Executor({
      client,
      clock: () => reader.clock(),
      limits: settings.limits,
      // One run can reach a cluster twice: by two contexts, or by a worker that is invoked again.
      holder: `${operator}/${runId}/${randomBytes(2).toString('hex')}`,
      rechecksOf: scan.rechecksOf,
      archiving,
      paused,
      stop,
      graceMs,
      onSettled: (candidate, result) => options.onSettled?.(identity, actionOf(candidate, result)),
    });
    progress.applied(choice, await executor.run(choice));
  }

  if (!approved) return;
  const seen = new Set(scan.objects.map(({ uid }) => uid));
  const lapsed = approved.filter(({ uid }) => !seen.has(uid));
  for (const action of await accountFor(lapsed, reader, progress.errors)) progress.list.add(action);
}

function clusterDeadline({ settings: { limits } }: ClusterSweep): AbortSignal | undefined {
  const { clusterTimeout } = limits;
  if (clusterTimeout === 'disabled') return undefined;
  const hint = 'The next run goes on with the rest. If it never catches up, raise limits.clusterTimeout.';
  return abortAfter(
    clusterTimeout.ms,
    new OutOfTime(`limits.clusterTimeout (${clusterTimeout.toString()}) ran out`, { hint }),
  );
}

/** Writes start only once all is chosen, so reads that hang must leave time for them. */
function halfTime({ settings: { limits } }: ClusterSweep): AbortSignal | undefined {
  const { clusterTimeout } = limits;
  if (clusterTimeout === 'disabled') return undefined;
  const hint =
    'The other collectors went on. Check that this API answers; if the cluster is only large, raise limits.clusterTimeout.';
  return abortAfter(
    clusterTimeout.ms / 2,
    new OutOfTime(`not done in half of limits.clusterTimeout (${clusterTimeout.toString()})`, { hint }),
  );
}
