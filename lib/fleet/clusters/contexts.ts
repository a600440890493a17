import { groupBy, unique } from '../../base/collections.ts';
import { matchesAny } from '../../base/match.ts';
import { isOrganization, regionsOf } from '../../config/fleet.ts';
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
    const other = { name: first.name, knownAs: same.map(({ name }) => name), isNameless: first.isOwnPod };
    const identity = { ...(eks ?? other), context: first.name };
    // A cluster that the policy leaves out of the fleet is not let back in by reaching it another way.
    const admissions = admissionsOf(fleet, identity, eks !== undefined);
    const [key] = admissions.find(([, admits]) => admits === false) ?? [];
    if (key) return [{ identity, skip: `clusters.${key} leaves it out` }];
    const undecided = admissions.filter(([, admits]) => admits === undefined).map(([each]) => `clusters.${each}`);
    return [{ identity, endpoint: first.endpoint, defaultNamespace: first.namespace, undecided }];
  });
}

/** From the names that `aws eks update-kubeconfig` and eksctl give a cluster. eksctl's stays whole, since its first part repeats. */
function eksIdentity(clusterName: string): ClusterIdentity | undefined {
  const [, name, region] = /^([\w-]+)\.([a-z0-9-]+)\.eksctl\.io$/.exec(clusterName) ?? [];
  return name ? { name: clusterName, knownAs: [name], region } : parseClusterArn(clusterName);
}

/** Whether each key lets the cluster in. Undefined where that turns on something that a context does not tell. */
type Admission = [key: keyof FleetSettings, admits: boolean | undefined];

/** An exclusion holds for any cluster. The keys that choose among EKS clusters say nothing of another. */
function admissionsOf(fleet: FleetSettings, identity: ClusterIdentity, isEks: boolean): Admission[] {
  const { account, region } = identity;
  const isIn = (patterns: readonly string[]): boolean => namesOf(identity).some((name) => matchesAny(patterns, name));
  const byName: Admission = ['exclude', !isIn(fleet.exclude)];
  if (!isEks) return [byName];

  const isNamed = account !== undefined && fleet.accounts.includes(account);
  const isExcluded = account === undefined ? undefined : fleet.excludeAccounts.includes(account);
  return [
    byName,
    ['include', isIn(fleet.include)],
    ['excludeAccounts', fleet.excludeAccounts.length === 0 || (isExcluded === undefined ? undefined : !isExcluded)],
    regionAdmission(fleet, account, region ?? ''),
    ['accounts', isNamed || account === undefined || fleet.accounts.length === 0 || isOrganization(fleet)],
    ['organizationalUnits', isNamed || fleet.organizationalUnits.length === 0 || undefined],
    ['tags', Object.keys(fleet.tags).length === 0 || undefined],
  ];
}

function regionAdmission(fleet: FleetSettings, account: string | undefined, region: string): Admission {
  const possible = account === undefined ? [undefined, ...Object.keys(fleet.accountRegions)] : [account];
  const answers = unique(
    possible.map((id) => regionsOf(fleet, id)).map((listed) => listed.length === 0 || listed.includes(region)),
  );
  if (answers.length > 1) return ['accountRegions', undefined];
  return [account !== undefined && account in fleet.accountRegions ? 'accountRegions' : 'regions', answers[0]];
}
