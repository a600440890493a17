import { groupBy } from '../../base/collections.ts';
import { matchesAny } from '../../base/match.ts';
import type { FleetSettings } from '../../config/fleet.ts';
import { namesOf, parseClusterArn } from '../../contract/cluster.ts';
import type { ClusterIdentity } from '../../contract/cluster.ts';
import type { KubeContext } from '../../kube/kubeconfig.ts';
import type { Target } from '../../sweep/target.ts';

/** One target for each cluster that the contexts lead to. */
export function targetsOf(contexts: readonly KubeContext[], fleet: FleetSettings): Target[] {
  return [...groupBy(contexts, ({ clusterName }) => clusterName)].flatMap(([clusterName, same]): Target[] => {
    const [first] = same;
    if (!first) return [];
    const eks = eksIdentity(clusterName);
    const identity = eks ?? { name: first.name, knownAs: same.map(({ name }) => name) };
    // A cluster that the policy leaves out of the fleet is not let back in by reaching it another way.
    const key = leftOutBy(fleet, identity, eks !== undefined);
    if (key) return [{ identity, skip: `clusters.${key} leaves it out` }];
    const undecided = eks && Object.keys(fleet.tags).length > 0 ? ['clusters.tags'] : [];
    return [{ identity, endpoint: first.endpoint, defaultNamespace: first.namespace, undecided }];
  });
}

/** From the names that `aws eks update-kubeconfig` and eksctl give a cluster. eksctl's stays whole, since its first part repeats. */
function eksIdentity(clusterName: string): ClusterIdentity | undefined {
  const [, name, region] = /^([\w-]+)\.([a-z0-9-]+)\.eksctl\.io$/.exec(clusterName) ?? [];
  return name ? { name: clusterName, knownAs: [name], region } : parseClusterArn(clusterName);
}

/** An exclusion holds for any cluster. The keys that choose among EKS clusters say nothing of another. */
function leftOutBy(fleet: FleetSettings, identity: ClusterIdentity, isEks: boolean): keyof FleetSettings | undefined {
  const names = namesOf(identity);
  const omits = (listed: readonly string[], value: string | undefined): boolean =>
    value !== undefined && listed.length > 0 && !listed.includes(value);
  if (names.some((name) => matchesAny(fleet.exclude, name))) return 'exclude';
  if (isEks && !names.some((name) => matchesAny(fleet.include, name))) return 'include';
  if (omits(fleet.regions, identity.region)) return 'regions';
  return omits(fleet.accounts, identity.account) && !fleet.accounts.includes('organization') ? 'accounts' : undefined;
}
