import type { Labels } from '../base/match.ts';

/** What is known of a cluster before it is contacted. For a kubeconfig context, most of it is not. */
export interface ClusterIdentity {
  name: string;
  /** The names that a policy may know it by, where those are not just `name`. */
  knownAs?: readonly string[] | undefined;
  /** A pod's own cluster, whose real name is not known. */
  isNameless?: boolean | undefined;
  /** The kubeconfig context that leads to it. */
  context?: string | undefined;
  arn?: string | undefined;
  account?: string | undefined;
  region?: string | undefined;
  status?: string | undefined;
  tags?: Labels | undefined;
}

export function namesOf({ name, knownAs }: ClusterIdentity): readonly string[] {
  return knownAs ?? [name];
}

/** Names repeat across accounts and regions; ARNs do not. */
export function clusterId({ arn, name }: Pick<ClusterIdentity, 'arn' | 'name'>): string {
  return arn ?? name;
}

export interface ClusterArn {
  arn: string;
  account: string;
  region: string;
  name: string;
}

export function parseClusterArn(arn: string): ClusterArn | undefined {
  const [, region, account, name] = /^arn:[a-z-]+:eks:([a-z0-9-]+):(\d{12}):cluster\/([\w-]+)$/.exec(arn) ?? [];
  return region && account && name ? { arn, account, region, name } : undefined;
}

/** Short, and still unique. */
export function shortArn(arn: string): string {
  const parsed = parseClusterArn(arn);
  return parsed ? `${parsed.account}/${parsed.region}/${parsed.name}` : arn;
}

/** Whether a name or ARN that a person gave means this cluster. */
export function isNamed(cluster: Pick<ClusterIdentity, 'arn' | 'name'>, nameOrArn: string): boolean {
  return cluster.arn === nameOrArn || cluster.name === nameOrArn;
}
