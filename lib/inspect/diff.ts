import { problemOf } from '../base/errors.ts';
import { distinct } from '../base/problem.ts';
import type { Problem } from '../base/problem.ts';
import { clusterId } from '../contract/cluster.ts';
import type { ClusterDiff, Diff } from '../contract/diff.ts';
import type { Action } from '../contract/report.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { remembering } from '../kube/remembering-reader.ts';
import { actionOf } from '../plan/actions.ts';
import { choose, PLANNED } from '../plan/choose.ts';
import { scanCluster } from '../plan/scan-cluster.ts';
import { withConnection } from '../sweep/target.ts';
import type { ClusterSweep } from '../sweep/target.ts';

/** One cluster under two policies. A policy that leaves it out has no sweep. */
export interface Pair {
  /** Either of the two, for the way to the cluster. */
  cluster: ClusterSweep;
  before: ClusterSweep | undefined;
  after: ClusterSweep | undefined;
}

interface Side {
  actions: Action[];
  aborts: boolean;
  errors: unknown[];
  warnings: Problem[];
}

const NOTHING: Side = { actions: [], aborts: false, errors: [], warnings: [] };

export function pairsOf(before: readonly ClusterSweep[], after: readonly ClusterSweep[]): Pair[] {
  const byId = (sweeps: readonly ClusterSweep[]): Map<string, ClusterSweep> =>
    new Map(sweeps.filter(({ target }) => !target.skip).map((sweep) => [clusterId(sweep.target.identity), sweep]));
  const [old, next] = [byId(before), byId(after)];
  return [...new Map([...old, ...next])].map(([id, cluster]) => ({
    cluster,
    before: old.get(id),
    after: next.get(id),
  }));
}

/** Reads the cluster once, and judges it under both policies. It never throws. */
export async function diffCluster({ cluster, before, after }: Pair, signal: AbortSignal): Promise<ClusterDiff> {
  const [old, next] = await withConnection(cluster, signal, async ({ reader: live }): Promise<[Side, Side]> => {
    const reader = remembering(live);
    return [await changesOf(before, reader), await changesOf(after, reader)];
  }).catch((error: unknown): [Side, Side] => [NOTHING, { ...NOTHING, errors: [error] }]);

  const { name, arn, context } = cluster.target.identity;
  const mode = {
    before: before?.mode ?? 'skipped',
    after: after?.mode ?? 'skipped',
    changes: next.actions.length,
  } as const;
  return {
    name,
    arn,
    context,
    added: without(next.actions, old.actions),
    removed: without(old.actions, next.actions),
    mode: mode.before === mode.after ? undefined : mode,
    startsToAbort: (next.aborts && !old.aborts) || undefined,
    errors: distinct([...old.errors, ...next.errors].map(problemOf)),
    warnings: next.warnings,
  };
}

/** A weaker setting counts though it takes nothing today, since it will take what comes later. */
export function isDifference({ settings, rights, clusters }: Diff): boolean {
  return settings.some(({ weakens }) => weakens) || rights.length > 0 || clusters.some(differs);
}

function differs({ added, removed, mode, startsToAbort }: ClusterDiff): boolean {
  return added.length + removed.length > 0 || mode !== undefined || startsToAbort === true;
}

/** All that a policy would change in time, so before `maxChanges`. */
async function changesOf(sweep: ClusterSweep | undefined, reader: ClusterReader): Promise<Side> {
  if (!sweep) return NOTHING;
  const scan = await scanCluster(reader, { ...sweep, holdsAll: true });
  const { queue, held, errors: limits } = choose(scan, sweep.settings.limits);
  const trials = held.filter(([, result]) => result === PLANNED).map(([litter]) => litter);
  return {
    actions: [...queue, ...trials].map((litter) => actionOf(litter, PLANNED)),
    aborts: limits.length > 0,
    errors: scan.errors,
    warnings: [...sweep.warnings, ...scan.warnings, ...limits.map(problemOf)],
  };
}

/** An object that goes for another reason still goes, so that is no difference. */
function without(actions: readonly Action[], others: readonly Action[]): Action[] {
  const keyOf = ({ uid, action, conditions, trial }: Action): string =>
    JSON.stringify([uid, action, conditions?.toSorted(), trial]);
  const shared = new Set(others.map(keyOf));
  return actions.filter((action) => !shared.has(keyOf(action)));
}
