import { getOrAdd, groupBy } from '../base/collections.ts';
import type { Named, OwnerReference } from '../kube/objects/meta.ts';
import {
  CLAIMS,
  CONFIGURATIONS,
  groupOf,
  isKind,
  NAMESPACES,
  PODS,
  REVISIONS,
  ROUTES,
  SERVICES,
  WORKLOAD_KINDS,
} from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';

export const KNATIVE_KINDS = [SERVICES, CONFIGURATIONS, ROUTES, REVISIONS];

/** The kinds that are looked at before a deletion takes them along. */
export const CHECKED_KINDS = [PODS, CLAIMS, ...WORKLOAD_KINDS, ...KNATIVE_KINDS];

/** An object of one of those kinds, as far as it matters to the deletion of another. */
export interface Content extends Named {
  resource: Resource;
  uid: string;
  /** The uids of all its owners, controllers or not. */
  owners: readonly string[];
  /** Those of its owners that are of an add-on's kind, and not of one of these. */
  customOwners: readonly OwnerReference[];
  /** The mark that protects it. */
  mark: string | undefined;
  /** Set for what people deploy: the top of a chain of controllers, or a Knative Service. */
  deployed: { at: number | undefined } | undefined;
}

export function ownersIn(references: readonly OwnerReference[]): Pick<Content, 'owners' | 'customOwners'> {
  return { owners: references.map(({ uid }) => uid), customOwners: references.filter(isCustomOwner) };
}

/** Those with a dot. Add-ons use names that end in `k8s.io` too, as Spark's operator does. */
const BUILT_IN_GROUPS = new Set(
  [
    'admissionregistration',
    'apiextensions',
    'apiregistration',
    'authentication',
    'authorization',
    'certificates',
    'coordination',
    'discovery',
    'events',
    'flowcontrol.apiserver',
    'internal.apiserver',
    'networking',
    'node',
    'rbac.authorization',
    'resource',
    'scheduling',
    'storage',
    'storagemigration',
  ].map((name) => `${name}.k8s.io`),
);

/** Whether an API group is an add-on's. */
export function isCustomGroup(group: string): boolean {
  return group.includes('.') && !BUILT_IN_GROUPS.has(group);
}

function isCustomOwner({ apiVersion, kind }: OwnerReference): boolean {
  const group = groupOf(apiVersion);
  return isCustomGroup(group) && !CHECKED_KINDS.some((each) => isKind(each, { group, kind }));
}

/** The objects of the checked kinds in some part of a cluster, at one moment. */
export class Contents {
  readonly all: readonly Content[];
  readonly #byNamespace: ReadonlyMap<string | undefined, readonly Content[]>;
  readonly #byOwner = new Map<string, Content[]>();

  constructor(all: readonly Content[]) {
    this.all = all;
    this.#byNamespace = groupBy(all, ({ namespace }) => namespace);
    for (const content of all)
      for (const owner of content.owners) getOrAdd(this.#byOwner, owner, () => []).push(content);
  }

  /** Undefined stands for all namespaces. */
  in(namespace: string | undefined): readonly Content[] {
    return namespace === undefined ? this.all : (this.#byNamespace.get(namespace) ?? []);
  }

  /** What deleting an object would take. One that has another owner too might stay, and still counts. */
  alongWith({ resource, name, uid }: { resource: Resource; name: string; uid: string }): Content[] {
    const along = new Set(isKind(resource, NAMESPACES) ? this.in(name) : this.#byOwner.get(uid));
    for (const content of along) for (const owned of this.#byOwner.get(content.uid) ?? []) along.add(owned);
    return [...along];
  }
}
