import type { EksCluster } from './eks.ts';

export const DEFAULT_GROUP = 'kubesweep';

export function accessEntryCommand(
  { name, region }: { name: string; region: string },
  principalArn: string,
  group = DEFAULT_GROUP,
): string {
  return `aws eks create-access-entry --region ${region} --cluster-name ${name} --principal-arn ${principalArn} --kubernetes-groups ${group}`;
}

export function accessEntryHint(cluster: EksCluster, principalArn: string): string {
  const enable = `aws eks update-cluster-config --region ${cluster.region} --name ${cluster.name} --access-config authenticationMode=API_AND_CONFIG_MAP`;
  const first = cluster.hasAccessEntries ? '' : `This cluster takes no access entries yet; first run: ${enable}. `;
  return `${first}Give our role an access entry (again, if the role was recreated): ${accessEntryCommand(cluster, principalArn)}`;
}

export function unreachableHint({ isPrivate }: EksCluster): string {
  return isPrivate
    ? "The endpoint is private. Put the function in a VPC with a route to it and allow 443 in the cluster's security group, or set proxyUrl."
    : "Check that the cluster's publicAccessCidrs admit us, and that a function in a VPC has a NAT gateway.";
}
