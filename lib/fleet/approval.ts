import { InputError } from '../base/errors.ts';
import { clusterId } from '../contract/cluster.ts';
import type { Action, ClusterReport, Report } from '../contract/report.ts';
import type { Run } from './run.ts';

/** The actions of a plan that an apply would make. */
export function changesIn({ actions }: ClusterReport): Action[] {
  return actions.filter(({ outcome, trial }) => outcome === 'planned' && !trial);
}

/** What a yes to a plan allows: its changes by cluster id, in the clusters where the run may apply. */
export function approvedBy(plan: Report, { sweeps }: Run): Map<string, Action[]> {
  const applying = new Set(
    sweeps.filter(({ mode }) => mode === 'apply').map(({ target }) => clusterId(target.identity)),
  );
  const changes = plan.clusters.map((cluster): [string, Action[]] => [clusterId(cluster), changesIn(cluster)]);
  return new Map(changes.filter(([id, actions]) => applying.has(id) && actions.length > 0));
}

/** The run, for the clusters of a saved plan alone. Throws unless the plan was made for this target and this policy. */
export function heldTo(plan: Report, run: Run): Run {
  if (run.paused) return run;
  const sweeps = new Map(run.sweeps.map((sweep) => [clusterId(sweep.target.identity), sweep]));
  const problems = plan.clusters.flatMap((cluster) => {
    const id = clusterId(cluster);
    const sweep = sweeps.get(id);
    if (!sweep)
      return `the plan is for cluster ${id}, which is not in this target; give the target flags that it was made with`;
    // Where either side could not describe the cluster, its digest is a guess, and nothing will be changed there.
    const isMoot =
      sweep.target.failure !== undefined || (cluster.status === 'failed' && changesIn(cluster).length === 0);
    return isMoot || cluster.policyDigest === sweep.policyDigest
      ? []
      : `the policy of cluster ${id} is not the one that the plan was made with; give the same policy flags, or plan again`;
  });
  if (plan.clusters.length === 0) problems.push('the plan has no clusters; plan again');
  if (problems.length > 0) throw new InputError(...problems, ...run.errors.map(({ message }) => message));

  const planned = new Set(plan.clusters.map(clusterId));
  const others = [...sweeps.keys()].filter((id) => !planned.has(id));
  return {
    ...run,
    sweeps: run.sweeps
      .filter(({ target }) => planned.has(clusterId(target.identity)))
      .map((sweep) => ({ ...sweep, isNarrowed: true })),
    isNarrowed: true,
    warnings: [
      ...run.warnings,
      ...others.map((id) => ({ message: `cluster ${id} is not in the plan, so it was left alone` })),
    ],
  };
}
