import { groupBy, mapValues, unique } from '../base/collections.ts';
import { eachCluster } from '../base/each-cluster.ts';
import { Failure } from '../base/errors.ts';
import { clusterId } from '../contract/cluster.ts';
import { actionSchema } from '../contract/report-schema.ts';
import { noTotals, OUTCOMES, sumTotals, totalsOf } from '../contract/report.ts';
import type { Action, Totals } from '../contract/report.ts';
import type { RunStamp } from '../fleet/run.ts';
import { BATCH_SUFFIX, REMOVAL_OUTCOMES } from '../store/archive-format.ts';
import type { RemovalOutcome } from '../store/archive-format.ts';
import { listArchive, parseBatchKey, partOfRun } from '../store/archive-keys.ts';
import { readHistory } from '../store/history.ts';
import { clusterKey } from '../store/keys.ts';
import type { Removal } from '../store/removal.ts';
import type { Store } from '../store/store.ts';
import type { ClusterResult } from '../sweep/result.ts';
import type { ClusterSweep } from '../sweep/target.ts';

// Step Functions may invoke a worker again, after or beside an invocation that ended or died. Only the last result is
// kept, but the archive has what each invocation changed, since nothing is changed before it is saved there.

/** Each reads several batches at once. */
const CLUSTERS_AT_ONCE = 4;

const AS_REPORTED: Record<RemovalOutcome, Pick<Action, 'outcome' | 'detail' | 'unconfirmed'>> = {
  applied: { outcome: 'applied' },
  terminating: { outcome: 'blocked', detail: 'the delete was accepted, and finalizers hold it' },
  gone: { outcome: 'gone' },
  unknown: { outcome: 'deferred', detail: 'its worker ended before the outcome was known', unconfirmed: true },
};

/** `limits.maxChanges` is for the run, so a worker gets only what its earlier invocations left of it. */
export async function withChangesLeft(store: Store, run: RunStamp, sweep: ClusterSweep): Promise<ClusterSweep> {
  const { settings, mode, target } = sweep;
  const { limits } = settings;
  if (mode === 'plan' || limits.maxChanges === 'disabled') return sweep;
  const { removals, errors } = await readHistory(store, { ...partOfRun(run), cluster: clusterId(target.identity) });
  const [error] = errors;
  if (error) throw new Failure(`cannot tell what this run has changed already: ${error.message}`, { hint: error });
  const maxChanges = Math.max(limits.maxChanges - removals.length, 0);
  return { ...sweep, settings: { ...settings, limits: { ...limits, maxChanges } } };
}

/** Adds to each result what other invocations of its worker changed. Throws where the archive cannot be listed. */
export async function withAllInvocations(
  store: Store,
  run: RunStamp,
  results: readonly ClusterResult[],
): Promise<readonly ClusterResult[]> {
  // A freeze may have begun between two invocations, so a frozen cluster can have been changed too.
  if (results.every(({ report }) => report.mode === 'plan' && !report.frozen)) return results;
  const keys = (await listArchive(store, partOfRun(run))).filter((key) => key.endsWith(BATCH_SUFFIX));
  const batches = groupBy(keys.map(parseBatchKey), ({ cluster }) => cluster);
  const complete = async (result: ClusterResult): Promise<ClusterResult> => {
    const { report } = result;
    const attempts = unique((batches.get(clusterKey(report)) ?? []).map(({ attempt }) => attempt));
    // An invocation that applied anything has archived, so one of the attempts is surely its own.
    if (attempts.length <= Math.min(report.totals.applied, 1)) return result;
    const { removals, errors } = await readHistory(store, { ...partOfRun(run), cluster: clusterId(report) });
    const status = errors.length > 0 && report.status === 'ok' ? 'partial' : report.status;
    return withRemovals({ ...result, report: { ...report, status, errors: [...report.errors, ...errors] } }, removals);
  };
  return eachCluster(results, complete, { atOnce: CLUSTERS_AT_ONCE });
}

function withRemovals(result: ClusterResult, removals: readonly Removal[]): ClusterResult {
  const { report, findings } = result;
  const added = missingFrom(report.actions, removals);
  if (added.size === 0) return result;

  const replaced = report.actions.filter(({ uid }) => added.has(uid));
  const actions = [...added.values(), ...report.actions.filter(({ uid }) => !added.has(uid))];
  const changes = recount(result.changes, replaced, actions);
  const totals = sumTotals(Object.values(changes));
  const omittedActions = OUTCOMES.reduce((sum, outcome) => sum + totals[outcome], 0) - actions.length || undefined;
  const warning = {
    message: 'an invocation of its worker left no result or was repeated, so what it changed is taken from the archive',
  };
  return {
    report: { ...report, mode: 'apply', totals, actions, omittedActions, warnings: [...report.warnings, warning] },
    findings: { ...findings, counts: { mode: 'apply', totals, frozen: report.frozen } },
    changes,
  };
}

/** By uid. Where several invocations met one object, the one that says most about its removal counts. */
function missingFrom(actions: readonly Action[], removals: readonly Removal[]): Map<string, Action> {
  const listed = new Map(actions.map(({ uid, outcome }) => [uid, outcome]));
  const rank = ({ outcome }: Removal): number => REMOVAL_OUTCOMES.indexOf(outcome);
  const best = new Map(removals.toSorted((a, b) => rank(b) - rank(a)).map((removal) => [removal.uid, removal]));
  const isListed = ({ uid, outcome }: Removal): boolean =>
    outcome === 'unknown' ? listed.has(uid) : listed.get(uid) === AS_REPORTED[outcome].outcome;
  return new Map(
    [...best.values()]
      .filter((removal) => !isListed(removal))
      .map((removal) => [removal.uid, actionSchema.parse({ ...removal, ...AS_REPORTED[removal.outcome] })]),
  );
}

/** Totals by collector. An action that was cut from the list and has come back from the archive must not count twice. */
function recount(
  before: Readonly<Record<string, Totals>>,
  replaced: readonly Action[],
  actions: readonly Action[],
): Record<string, Totals> {
  const byCollector = (some: readonly Action[]): Record<string, Totals> =>
    mapValues(Object.fromEntries(groupBy(some, ({ policy }) => policy)), totalsOf);
  const dropped = byCollector(replaced);
  const after = { ...before };
  for (const [collector, listed] of Object.entries(byCollector(actions))) {
    const totals = noTotals();
    for (const outcome of OUTCOMES) {
      const counted = (before[collector]?.[outcome] ?? 0) - (dropped[collector]?.[outcome] ?? 0);
      totals[outcome] = Math.max(counted, listed[outcome]);
    }
    after[collector] = totals;
  }
  return after;
}
