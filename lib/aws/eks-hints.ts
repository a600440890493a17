import { advice, command } from '../base/advice.ts';
import type { Advice } from '../base/advice.ts';
import type { EksCluster } from './eks.ts';
import { relayName } from './relay-name.ts';

export const DEFAULT_GROUP = 'kubesweep';

type Located = Pick<EksCluster, 'name' | 'region'>;

function entryFlags({ name, region }: Located, principalArn: string): string {
  return `--region ${region} --cluster-name ${name} --principal-arn ${principalArn}`;
}

export function accessEntryCommand(cluster: Located, principalArn: string, group = DEFAULT_GROUP): string {
  return `aws eks create-access-entry ${entryFlags(cluster, principalArn)} --kubernetes-groups ${group}`;
}

export function enableEntriesHint({ name, region }: EksCluster): Advice {
  return advice`Turn access entries on, which cannot be undone: ${command(`aws eks update-cluster-config --region ${region} --name ${name} --access-config authenticationMode=API_AND_CONFIG_MAP`)}.`;
}

export function accessEntryHint(cluster: EksCluster, principalArn: string): Advice {
  const create = advice`Give our role an access entry with ${command(`kubesweep onboard --cluster ${cluster.arn} --principal ${principalArn}`)} (with --read-only if it should only plan) or ${command(accessEntryCommand(cluster, principalArn))}.`;
  if (!cluster.hasAccessEntries)
    return advice`This cluster takes no access entries yet. ${enableEntriesHint(cluster)} ${create}`;
  // An entry outlives its role, and does not admit a new role of the same name.
  return advice`${create} If the role was recreated, first delete its old entry: ${command(`aws eks delete-access-entry ${entryFlags(cluster, principalArn)}`)}.`;
}

/** For a person whom the cluster does not let write RBAC. */
export function administratorHint(cluster: EksCluster, principalArn: string): Advice {
  const flags = entryFlags(cluster, principalArn);
  const policy = `arn:${cluster.arn.split(':')[1]}:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy`;
  return advice`Use the credentials of an administrator of this cluster. To make your own role one (with its path, if its ARN has one), run ${command(`aws eks create-access-entry ${flags}`)} and ${command(`aws eks associate-access-policy ${flags} --policy-arn ${policy} --access-scope type=cluster`)}.`;
}

export function relayDeployCommand({ name, region }: Located): string {
  const stack = relayName(name).replaceAll('_', '-');
  return `aws cloudformation deploy --region ${region} --stack-name ${stack} --template-file relay.yaml --capabilities CAPABILITY_IAM`;
}

export function deployRelayHint(cluster: EksCluster): Advice {
  return advice`Print its relay with ${command(`kubesweep relay --cluster ${cluster.arn} > relay.yaml`)}, and deploy that in the cluster's account with ${command(relayDeployCommand(cluster))}.`;
}

export function relayBlockedHint({ vpc }: EksCluster): string {
  if (vpc?.hasPrivateEndpoint === false) return "The relay reaches only a private endpoint. Turn the cluster's on.";
  return `A security group or network ACL blocks it. The cluster's security group${vpc ? ` ${vpc.securityGroupId}` : ''} must admit the relay's on port 443, and the relay's must let that out.`;
}

export function unreachableHint(cluster: EksCluster): Advice {
  const relay = advice`${deployRelayHint(cluster)} Then set \`via: relay\` for it.`;
  return cluster.isPrivate
    ? advice`A private endpoint needs a relay, a proxyUrl, or a route to it and port 443 in the cluster's security group. ${relay}`
    : advice`From outside the cluster's VPC its name leads to the public endpoint, even where there is a route to the private one. So its publicAccessCidrs must admit us, and a function in a VPC needs a NAT gateway. From inside, allow 443 in the cluster's security group. Or use a relay. ${relay}`;
}
