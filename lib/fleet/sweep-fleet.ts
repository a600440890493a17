import pLimit from 'p-limit';
import { abortAfter, untilAborted, anyOf } from '../base/abort.ts';
import { SECOND } from '../base/duration.ts';
import { problemOf } from '../base/errors.ts';
import type { Problem } from '../base/problem.ts';
import type { Report } from '../contract/report.ts';
import { saveFleetNote } from '../store/fleet-note.ts';
import { saveReport } from '../store/reports.ts';
import type { Store } from '../store/store.ts';
import type { ClusterResult } from '../sweep/result.ts';
import { sweepCluster } from '../sweep/sweep-cluster.ts';
import type { SweepOptions } from '../sweep/sweep-cluster.ts';
import type { ClusterSweep } from '../sweep/target.ts';
import { limitActions, reportOf } from './report.ts';
import type { Run } from './run.ts';
import { StatusKeeper } from './status/keeper.ts';
import type { SendAlert } from './status/keeper.ts';

export interface FleetOptions extends Omit<SweepOptions, 'runId'> {
  /** Where in Parameter Store the policy was read, if it was. It is noted in the store, for `status`. */
  prefix?: string | undefined;
  sendAlert?: SendAlert | undefined;
  /** How many actions the whole run may hold in memory. Unset: all. */
  mostActions?: number | undefined;
  onSwept?: ((result: ClusterResult) => void) | undefined;
}

export const CLUSTERS_AT_ONCE = 24;
/** A cluster that takes longer gives up its turn and runs on beside the others, so that hung ones starve none. */
const LONGEST_TURN_MS = 3 * SECOND;
const LONGEST_OPENING_MS = 30 * SECOND;

/** Sweeps a run's clusters side by side in this process. */
export async function sweepFleet(
  run: Run,
  options: FleetOptions,
): Promise<{ report: Report; results: ClusterResult[] }> {
  await openRun(run, options);
  const turns = pLimit(CLUSTERS_AT_ONCE);
  const inTurn = async (sweep: ClusterSweep): Promise<ClusterResult> => {
    const { sweeping } = await turns(async () => {
      const started = runSweep(run, sweep, options);
      await untilAborted(started, AbortSignal.timeout(LONGEST_TURN_MS)).catch(() => {});
      return { sweeping: started };
    });
    return sweeping;
  };
  const results = await Promise.all(run.sweeps.map(inTurn));
  return { report: await closeRun(run, results, options), results };
}

// The three parts of a run. Under Step Functions, each is a Lambda invocation of its own.

/** What fails here is tried again, and reported, when the run closes. A store that hangs must not use up the run. */
export async function openRun(run: Run, { store, stop, prefix }: FleetOptions): Promise<void> {
  if (!store) return;
  const { runId, startedAt, paused } = run;
  await untilAborted(
    Promise.allSettled([
      new StatusKeeper(store, run).open(),
      prefix && saveFleetNote(store, { prefix, paused, runId, startedAt }),
    ]),
    anyOf(stop, abortAfter(LONGEST_OPENING_MS, new Error('too slow'))),
  ).catch(() => {});
}

export async function runSweep(
  run: Pick<Run, 'runId' | 'sweeps'>,
  sweep: ClusterSweep,
  options: FleetOptions,
): Promise<ClusterResult> {
  const mostActions = Math.ceil((options.mostActions ?? Infinity) / run.sweeps.length);
  const result = await sweepCluster(sweep, { ...options, runId: run.runId, mostActions });
  options.onSwept?.(result);
  return { ...result, report: limitActions(result.report, mostActions) };
}

/** `results` are in the order of the run's sweeps. */
export async function closeRun(
  run: Run,
  results: readonly ClusterResult[],
  { store, sendAlert }: FleetOptions,
): Promise<Report> {
  const clusters = results.map(({ report }) => report);
  if (!store) {
    const warning = { message: 'no alert can be sent without a store to keep status in', hint: 'Set KUBESWEEP_STORE.' };
    return reportOf(run, clusters, { errors: [], warnings: sendAlert ? [warning] : [] });
  }
  const keeper = new StatusKeeper(store, run);
  await keeper.close(
    results.map(({ findings }) => findings),
    sendAlert,
  );
  const report = reportOf(run, clusters, keeper);
  const failure = await trySaving(store, report);
  return failure ? reportOf(run, clusters, { errors: [...keeper.errors, failure], warnings: keeper.warnings }) : report;
}

function trySaving(store: Store, report: Report): Promise<Problem | undefined> {
  return saveReport(store, report).then(() => undefined, problemOf);
}
