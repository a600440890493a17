import { sha256Of } from '../base/sha256.ts';
import { clusterId, parseClusterArn } from '../contract/cluster.ts';
import type { ClusterIdentity } from '../contract/cluster.ts';

/** The UTC day, which leads keys so that a period can be listed without the rest. */
export function dayOf(time: number | string): string {
  return new Date(time).toISOString().slice(0, 10);
}

/** A name as part of a key. Context names can hold anything. */
function slug(name: string): string {
  return name.replaceAll(/[^\w-]/g, '_').slice(-100);
}

/** Readable, and unique even where names repeat. */
export function clusterKey(cluster: Pick<ClusterIdentity, 'arn' | 'name'>): string {
  return `${slug(cluster.name)}.${sha256Of(clusterId(cluster)).slice(0, 12)}`;
}

/** How the keys of the clusters that a person may mean by a name or an ARN begin. */
export function keyStartOf(nameOrArn: string): string {
  return `${slug(parseClusterArn(nameOrArn)?.name ?? nameOrArn)}.`;
}
