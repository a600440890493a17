import { randomBytes } from 'node:crypto';
import { hasContentsToCopy } from '../apply/batches.ts';
import { Executor } from '../apply/executor.ts';
import type { Execution } from '../apply/executor.ts';
import { findUncopiable } from '../apply/namespace-copy.ts';
import { anyOf, FINISHED, untilAborted } from '../base/abort.ts';
import type { Cached } from '../base/cached.ts';
import { SECOND } from '../base/duration.ts';
import { Paused } from '../base/stop.ts';
import { frozenAt, nextFreezeAfter } from '../config/calendar.ts';
import { clusterId } from '../contract/cluster.ts';
import type { ClusterIdentity } from '../contract/cluster.ts';
import type { Action } from '../contract/report.ts';
import type { NetworkAllowance } from '../kube/allowance.ts';
import { actionOf } from '../plan/actions.ts';
import { capOf, choose } from '../plan/choose.ts';
import { scanCluster } from '../plan/scan-cluster.ts';
import { Archive } from '../store/archive.ts';
import { Manifests } from '../store/manifests.ts';
import { savingOf } from '../store/saving.ts';
import type { Store } from '../store/store.ts';
import { announce, upcomingFor } from './announce.ts';
import { accountFor } from './approved.ts';
import { clusterDeadline, halfTime, timeForEvents } from './deadlines.ts';
import type { MemoryShare } from './memory-share.ts';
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
  /** When the deadline is, by `performance.now()`. */
  stopsAt?: number | undefined;
  /** What a write in flight is given after `stop`. */
  graceMs: number;
  network: NetworkAllowance;
  store?: Store | undefined;
  /** For a plan, which writes nothing: the store that its apply would have. */
  futureStore?: Store | undefined;
  paused?: Cached<boolean> | undefined;
  /** By cluster id: what a person was shown and agreed to. Nothing else is changed. */
  approved?: ReadonlyMap<string, readonly Action[]> | undefined;
  /** Past this many actions, those that are deferred are only counted. Unset: all are listed. */
  mostDeferred?: number | undefined;
  /** Judge as if it were this much later. Only for plans. */
  aheadMs?: number | undefined;
  onPlanned?: ((cluster: ClusterIdentity, changes: number) => void) | undefined;
  /** Told of each change as soon as its outcome is known. It is described only for whoever asks. */
  onSettled?: ((cluster: ClusterIdentity, action: () => Action) => void) | undefined;
}

/** About what a held object takes, with its decision and its place in the queue. */
const OBJECT_BYTES = 2048;

/** A cluster that had less time than this to answer has not shown that it cannot be reached. */
const TIME_TO_ANSWER_MS = 5 * SECOND;

/** Scans, chooses and applies for one cluster. It never throws: whatever goes wrong is in the result. */
export async function sweepCluster(
  sweep: ClusterSweep,
  options: SweepOptions,
  share: MemoryShare,
): Promise<ClusterResult> {
  const { paused, network, stopsAt = -Infinity } = options;
  const progress = new Progress([], options.mostDeferred);
  const hadTimeToAnswer = !options.stop.aborted && stopsAt - performance.now() >= TIME_TO_ANSWER_MS;
  const ending = new AbortController();
  const { limits } = sweep.settings;
  const stop = anyOf(options.stop, share.outgrown, ending.signal, clusterDeadline(limits, ending.signal));
  const own = { ...options, stop, share, slowReadDeadline: halfTime(limits, ending.signal) };
  try {
    stop.throwIfAborted();
    if (paused && (await untilAborted(paused.current(), stop))) throw new Paused();
    await withConnection(sweep, stop, (connection) => sweepConnected(sweep, own, connection, progress), network);
  } catch (error) {
    progress.errors.push(error);
  } finally {
    ending.abort(FINISHED);
  }
  if (options.stop.aborted) progress.stopped(options.stop.reason, { hadTimeToAnswer, hadTurn: share.hasHadTurn() });
  return resultOf(sweep, progress);
}

async function sweepConnected(
  sweep: ClusterSweep,
  options: SweepOptions & { share: MemoryShare; slowReadDeadline: AbortSignal | undefined },
  connection: Connection,
  progress: Progress,
): Promise<void> {
  const { target, settings, collectors, namespaces } = sweep;
  const { identity } = target;
  const { client, reader } = connection;
  const { runId, operator, store, paused, stop, graceMs, share, slowReadDeadline } = options;
  progress.isConnected = true;
  progress.now = reader.now;
  share.hold(0);
  const now = reader.now + (sweep.mode === 'plan' ? (options.aheadMs ?? 0) : 0);
  progress.frozen = frozenAt(settings.freeze, now);
  const mode = progress.frozen ? 'plan' : sweep.mode;

  const saving = savingOf(store ?? options.futureStore, settings.archive);
  const { savesSecrets } = saving;
  const archiving =
    mode === 'apply' && store
      ? {
          archive: new Archive(store, runId, identity, sweep.policyDigest),
          manifests: new Manifests(reader, saving, capOf(settings.limits)),
          reader,
          savesSecrets,
        }
      : undefined;
  const upcoming = upcomingFor({ mode, settings }, now);
  const approved = mode === 'apply' && options.approved ? (options.approved.get(clusterId(identity)) ?? []) : undefined;
  let heldBytes = 0;
  const hold = (bytes: number): void => {
    heldBytes += bytes;
    share.hold(heldBytes + (archiving?.manifests.bytes ?? 0) + (upcoming?.bytes ?? 0));
  };
  const scan = await scanCluster(reader, {
    settings,
    collectors,
    namespaces,
    now,
    saving,
    manifests: archiving?.manifests,
    upcoming,
    slowReadDeadline,
    pinnedUids: approved && new Set(approved.map(({ uid }) => uid)),
    places: share.places,
    onHeld: (objects) => hold(objects * OBJECT_BYTES),
  });
  // Some collectors judge only once their lists are over.
  if (upcoming) hold(0);
  share.settle();
  const choice = choose(scan, settings.limits, approved);
  progress.scanned(scan, choice);

  // One run can reach a cluster twice: by two contexts, or by a worker that is invoked again.
  const sweepId = `${operator}/${runId}/${randomBytes(2).toString('hex')}`;
  let execution: Execution | undefined;
  const changes = Math.min(choice.queue.length, choice.cap);
  if (mode === 'plan' || changes === 0) {
    const copied = choice.queue.slice(0, choice.cap).filter(hasContentsToCopy);
    progress.planned(choice, await findUncopiable(reader, copied, savesSecrets));
  } else {
    options.onPlanned?.(identity, changes);
    const executor = new Executor({
      client,
      clock: () => reader.clock(),
      limits: settings.limits,
      holder: sweepId,
      archiving,
      paused,
      freezesAt: nextFreezeAfter(settings.freeze, now),
      stop,
      graceMs,
      onSettled: (candidate, result) => options.onSettled?.(identity, () => actionOf(candidate, result)),
    });
    execution = await executor.run(choice);
    progress.applied(choice, execution);
  }

  if (approved) {
    const seen = new Set([...choice.queue, ...choice.held.map(([litter]) => litter)].map(({ uid }) => uid));
    const lapsed = approved.filter(({ uid }) => !seen.has(uid));
    for (const action of await accountFor(lapsed, reader, progress.errors, sweep)) progress.list.add(action);
  }

  if (mode === 'plan' || !settings.events.enabled) return;
  const news = { sweepId, litter: scan.decisions, choice, execution, upcoming };
  const inTime = anyOf(stop, timeForEvents(options.stopsAt, stop));
  progress.warnings.push(...(await announce(sweep, connection, news, { runId, paused, stop: inTime })));
}
