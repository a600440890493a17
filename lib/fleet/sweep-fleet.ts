import { abortAfter, untilAborted, anyOf } from '../base/abort.ts';
import { SECOND } from '../base/duration.ts';
import { eachCluster } from '../base/each-cluster.ts';
import { Failure, problemOf } from '../base/errors.ts';
import type { Problem } from '../base/problem.ts';
import type { ClusterReport, Report } from '../contract/report.ts';
import { saveRunCounts } from '../store/counts.ts';
import { saveFleetNote } from '../store/fleet-note.ts';
import { saveReport } from '../store/reports.ts';
import type { Store } from '../store/store.ts';
import type { ClusterResult } from '../sweep/result.ts';
import { sweepCluster } from '../sweep/sweep-cluster.ts';
import type { SweepOptions } from '../sweep/sweep-cluster.ts';
import type { ClusterSweep } from '../sweep/target.ts';
import { startingOrder } from './order.ts';
import { limitActions } from './report-size.ts';
import { reportOf } from './report.ts';
import { RunMemory } from './run-memory.ts';
import type { Run } from './run.ts';
import { isStarved } from './status/conditions.ts';
import { withStatusAdvice } from './status/first-refusal.ts';
import { StatusKeeper } from './status/keeper.ts';
import type { Topics } from './status/news.ts';
import { withoutSweptStrays } from './strays.ts';

export interface FleetOptions extends Omit<SweepOptions, 'runId' | 'network' | 'mostDeferred'> {
  /** Where in Parameter Store the policy was read, if it was. It is noted in the store, for `status`. */
  prefix?: string | undefined;
  /** Where alerts go. */
  topics?: Topics | undefined;
  /** How many actions the whole run may hold in memory. Unset: all. */
  mostActions?: number | undefined;
  onSwept?: ((result: ClusterResult) => void) | undefined;
}

export interface ClosedRun {
  report: Report;
  results: readonly ClusterResult[];
  /** Those that the deadline cut off, and that their status shows not to be starved. The next run starts with them. */
  excused: ReadonlySet<ClusterReport>;
}

/** High, so that clusters that never answer hold up no others. `RunMemory` decides how many of them work at once. */
const SWEEPS_AT_ONCE = 640;
const LONGEST_OPENING_MS = 30 * SECOND;
const LONGEST_COUNTING_MS = 10 * SECOND;
/** Deferred actions are much alike, so they are only counted once a cluster has used this part of its share of the list. */
const DEFERRED_PART = 1 / 5;

/** Sweeps a run's clusters side by side in this process. */
export async function sweepFleet(run: Run, options: FleetOptions): Promise<ClosedRun> {
  const { order, keeper } = await openRun(run, options);
  const memory = new RunMemory(options.stop);
  const results: ClusterResult[] = [];
  const sweepAt = async (index: number, waitedMs: number): Promise<void> => {
    const sweep = run.sweeps[index];
    if (sweep) results[index] = await runSweep(run, sweep, options, memory, waitedMs);
  };
  await eachCluster(order, sweepAt, { atOnce: SWEEPS_AT_ONCE });
  return closeRun(run, results, options, keeper);
}

// The three parts of a run. Under Step Functions, each is a Lambda invocation of its own.

/**
 * Gives the indexes of the sweeps in the order in which they are to start. What fails here is tried again, and reported,
 * when the run closes. A store that hangs must not use up the run.
 */
export async function openRun(
  run: Run,
  { store, stop, prefix }: FleetOptions,
): Promise<{ order: number[]; keeper: StatusKeeper | undefined }> {
  const { runId, startedAt, paused, pausedUntil, sweeps } = run;
  const keeper = store && new StatusKeeper(store, run);
  await untilAborted(
    Promise.allSettled([
      keeper?.open(),
      store && prefix && saveFleetNote(store, { prefix, paused, pausedUntil, runId, startedAt }),
    ]),
    anyOf(stop, abortAfter(LONGEST_OPENING_MS, new Error('too slow'))),
  ).catch(() => {});
  return { order: startingOrder(sweeps.map((sweep) => keeper?.statusOf(sweep))), keeper };
}

export async function runSweep(
  run: Pick<Run, 'runId' | 'sweeps'>,
  sweep: ClusterSweep,
  options: FleetOptions,
  memory = new RunMemory(options.stop),
  waitedMs = 0,
): Promise<ClusterResult> {
  const mostActions = Math.ceil((options.mostActions ?? Infinity) / run.sweeps.length);
  const own = { runId: run.runId, network: memory.network, mostDeferred: Math.ceil(mostActions * DEFERRED_PART) };
  const startedAt = performance.now();
  const result = await memory.run((share) => {
    // The share knows only of the wait for itself, and not of the wait in the loop.
    const hasHadTurn = (): boolean => share.hasHadTurn() && performance.now() - startedAt >= waitedMs;
    return sweepCluster(sweep, { ...options, ...own }, { ...share, hasHadTurn });
  });
  options.onSwept?.(result);
  return { ...result, report: limitActions(result.report, mostActions) };
}

/** `results` are in the order of the run's sweeps. The keeper that opened the run saves reading each status again. */
export async function closeRun(
  planned: Run,
  results: readonly ClusterResult[],
  { store, topics = new Map() }: FleetOptions,
  keeper = store && new StatusKeeper(store, planned),
): Promise<ClosedRun> {
  const run = store ? await withoutSweptStrays(planned, store) : planned;
  if (!store || !keeper) {
    const warning = { message: 'no alert can be sent without a store to keep status in', hint: 'Set KUBESWEEP_STORE.' };
    const clusters = results.map(({ report }) => report);
    const report = reportOf(run, clusters, { errors: [], warnings: topics.size > 0 ? [warning] : [] });
    return { report, results, excused: new Set() };
  }
  await keeper.close(
    results.map(({ findings }) => findings),
    topics,
  );
  const statuses = run.sweeps.map((sweep) => keeper.statusOf(sweep));
  const clusters = results.map(({ report, findings }, at) => withStatusAdvice(report, findings, statuses[at]));
  const excused = new Set(
    clusters.filter((_, at) => results[at]?.findings.cutOff && statuses[at] && !isStarved(statuses[at])),
  );
  const report = reportOf(run, clusters, keeper);
  const failure = await saveReport(store, report).then(() => undefined, problemOf);
  if (failure) {
    const errors = [...keeper.errors, failure];
    return { report: reportOf(run, clusters, { errors, warnings: keeper.warnings }), results, excused };
  }
  const warnings = [...report.warnings, ...(await trySavingCounts(store, run))];
  return { report: { ...report, warnings }, results, excused };
}

/** Counts only make `top` quicker, so they come last, where they take no time from status, alerts and the report. */
async function trySavingCounts(store: Store, run: Run): Promise<Problem[]> {
  if (run.sweeps.every(({ mode }) => mode === 'plan')) return [];
  try {
    const tooSlow = abortAfter(LONGEST_COUNTING_MS, new Failure('the store did not answer in time'));
    await untilAborted(saveRunCounts(store, run), tooSlow);
    return [];
  } catch (error) {
    return [problemOf(Failure.within("this run's counts were not stored, so `top` will be slower for it", error))];
  }
}
