import type { Named, OwnerReference, Stub } from '../kube/objects/meta.ts';
import type { Resource } from '../kube/objects/resources.ts';
import { keepMarksOn } from './marks.ts';
import type { KeepMark } from './marks.ts';

/** An object of any kind, as far as it matters to a deletion: its own or another's. */
export interface ClusterObject extends Named {
  resource: Resource;
  uid: string;
  /** Controllers or not. */
  ownerReferences: readonly OwnerReference[];
  finalizers: readonly string[];
  marks: readonly KeepMark[];
}

export function clusterObject(resource: Resource, metadata: Stub): ClusterObject {
  const { namespace, name, uid, ownerReferences, finalizers } = metadata;
  return { resource, namespace, name, uid, ownerReferences, finalizers, marks: keepMarksOn(metadata) };
}

/** For messages: `Deployment checkout`. */
export function titleOf({ resource, name }: Pick<ClusterObject, 'resource' | 'name'>): string {
  return `${resource.kind} ${name}`;
}
