import type { EksCluster } from './eks.ts';

export const DEFAULT_GROUP = 'kubesweep';

type Located = Pick<EksCluster, 'name' | 'region'>;

function entryFlags({ name, region }: Located, principalArn: string): string {
  return `--region ${region} --cluster-name ${name} --principal-arn ${principalArn}`;
}

export function accessEntryCommand(cluster: Located, principalArn: string, group = DEFAULT_GROUP): string {
  return `aws eks create-access-entry ${entryFlags(cluster, principalArn)} --kubernetes-groups ${group}`;
}

export function enableEntriesHint({ name, region }: EksCluster): string {
  return `Turn access entries on, which cannot be undone: \`aws eks update-cluster-config --region ${region} --name ${name} --access-config authenticationMode=API_AND_CONFIG_MAP\`.`;
}

export function accessEntryHint(cluster: EksCluster, principalArn: string): string {
  const create = `Give our role an access entry with \`kubesweep onboard --cluster ${cluster.arn} --principal ${principalArn}\` (with --read-only if it should only plan) or \`${accessEntryCommand(cluster, principalArn)}\`.`;
  if (!cluster.hasAccessEntries)
    return `This cluster takes no access entries yet. ${enableEntriesHint(cluster)} ${create}`;
  // An entry outlives its role, and does not admit a new role of the same name.
  return `${create} If the role was recreated, first delete its old entry: \`aws eks delete-access-entry ${entryFlags(cluster, principalArn)}\`.`;
}

/** For a person whom the cluster does not let write RBAC. */
export function administratorHint(cluster: EksCluster, principalArn: string): string {
  const flags = entryFlags(cluster, principalArn);
  const policy = `arn:${cluster.arn.split(':')[1]}:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy`;
  return `Use the credentials of an administrator of this cluster. To make your own role one (with its path, if its ARN has one), run \`aws eks create-access-entry ${flags}\` and \`aws eks associate-access-policy ${flags} --policy-arn ${policy} --access-scope type=cluster\`.`;
}

export function unreachableHint({ isPrivate }: EksCluster): string {
  return isPrivate
    ? "The endpoint is private. Put the function in a VPC with a route to it and allow 443 in the cluster's security group, or set proxyUrl."
    : "From outside the cluster's VPC, check that its publicAccessCidrs admit us, and that a function in a VPC has a NAT gateway. From inside, where its private endpoint is on, allow 443 in the cluster's security group.";
}
