import { groupBy, unique } from '../base/collections.ts';
import { Failure, problemOf } from '../base/errors.ts';
import type { Problem } from '../base/problem.ts';
import type { Config } from '../config/config.ts';
import type { NeededRight } from '../contract/diff.ts';
import type { ClusterSweep } from '../sweep/target.ts';
import { covers, grantsFor, withoutNarrower } from './grants.ts';
import type { Grant } from './grants.ts';
import { kindsFor, needsCluster } from './kinds.ts';
import { possibleSettings } from './possible.ts';

/** The rights that `rbac` prints for the new policy, and not for the old one. */
export async function newRights(
  before: Config,
  after: Config,
  sweeps: readonly ClusterSweep[],
  signal: AbortSignal,
): Promise<{ rights: NeededRight[]; warnings: Problem[] }> {
  const [old, next] = [possibleSettings(before, undefined), possibleSettings(after, undefined)];
  const both = [...old, ...next];
  const { kinds, errors } = await kindsFor(both, needsCluster(both) ? sweeps : [], signal);
  const held = grantsFor(old, { readOnly: false, kinds });
  const added = grantsFor(next, { readOnly: false, kinds }).filter(
    (grant) => !held.some((each) => covers(each, grant)),
  );

  const rights = [...groupBy(withoutNarrower(added), (grant) => JSON.stringify(targetOf(grant))).values()].flatMap(
    (same) => same.slice(0, 1).map((grant) => ({ ...targetOf(grant), verbs: unique(same.map(({ verb }) => verb)) })),
  );
  const incomplete = (error: unknown): Problem =>
    problemOf(Failure.within('the new policy may need more rights', error));
  return { rights, warnings: errors.map(incomplete) };
}

function targetOf({ resource: { plural, group }, subresource, namespace, names }: Grant): Omit<NeededRight, 'verbs'> {
  const resource = [group ? `${plural}.${group}` : plural, subresource].filter(Boolean).join('/');
  return { resource, namespace, names: names && [...names] };
}
