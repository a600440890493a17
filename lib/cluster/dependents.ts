import type { Stub } from '../kube/objects/meta.ts';
import { CONFIG_MAPS, isAnyOf, NAMESPACES, SECRETS, SERVICE_ACCOUNTS } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import { CORE_KINDS, STORAGE_KINDS, VALUABLE_KINDS } from './checked-kinds.ts';
import { holdingAlong } from './finalizers.ts';
import type { View } from './listing.ts';
import { keepMarksOn, noGcMarkOn } from './marks.ts';
import { clusterObject } from './object.ts';
import type { ClusterObject } from './object.ts';
import { isRunFinalizer } from './runs.ts';

/** The kinds that a pod names, claims aside. */
export const CONFIG_KINDS = [CONFIG_MAPS, SECRETS, SERVICE_ACCOUNTS];

const MATTER_IF_OWNED = [...CONFIG_KINDS, NAMESPACES];

/** An object that a protection may object to losing. Few are, so these are held and their owners are climbed. */
function matters(resource: Resource, metadata: Stub, isForNamespaces: boolean): boolean {
  const isOwned = metadata.ownerReferences.length > 0;
  if (isAnyOf(STORAGE_KINDS, resource)) return true;
  // Without an owner, an object goes along only with its Namespace.
  if (!isOwned && !(resource.isNamespaced && (isForNamespaces || isAnyOf(CORE_KINDS, resource)))) return false;
  return (
    (isOwned && isAnyOf(MATTER_IF_OWNED, resource)) ||
    keepMarksOn(metadata).length + noGcMarkOn(metadata).length + holdingAlong(metadata.finalizers, []).length > 0
  );
}

/** `alsoMatters` is for candidates outside all namespaces, and picks further objects. */
export function dependentsView(alsoMatters?: (metadata: Stub) => boolean): View<ClusterObject> {
  return {
    form: 'stub',
    pick(resource, metadata) {
      if (!matters(resource, metadata, alsoMatters !== undefined) && !alsoMatters?.(metadata)) return undefined;
      const object = clusterObject(resource, metadata);
      return Object.assign(object, { marks: [...object.marks, ...noGcMarkOn(metadata)] });
    },
    isLeisurely: (resource) => !isAnyOf(CORE_KINDS, resource) && !isAnyOf(VALUABLE_KINDS, resource),
  };
}

const { pick } = dependentsView();

/** Ignores the finalizers of Argo and Tekton. They block nothing, and would make us hold every step in memory. */
export const STEPS_VIEW: View<ClusterObject> = {
  form: 'stub',
  pick: (resource, metadata, raw) =>
    pick(resource, { ...metadata, finalizers: metadata.finalizers.filter((each) => !isRunFinalizer(each)) }, raw),
};
