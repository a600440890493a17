import { getOrAdd, groupBy, unique } from '../base/collections.ts';
import { kindOf } from '../kube/objects/meta.ts';
import type { OwnerReference } from '../kube/objects/meta.ts';
import { CLAIMS, fullName, isAnyOf, isKind, NAMESPACES, PODS } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import { checkedKinds, CORE_KINDS, isChecked, servedKinds, STORAGE_KINDS } from './checked-kinds.ts';
import type { Depth } from './checked-kinds.ts';
import { anyAge, Fact } from './facts.ts';
import type { Facts } from './facts.ts';
import type { Listing } from './listing.ts';
import type { ClusterObject } from './object.ts';
import { stepsOf } from './runs.ts';
import type { Vantage } from './vantage.ts';

/** How far to look for what a candidate would take along. */
export interface Reach {
  depth: Depth;
  unchecked: readonly string[];
}

/** An object that would go along. */
export interface Dependent extends ClusterObject {
  /** Those above it that are in no namespace and have a mark. A Namespace takes it along although they stay. */
  markedOwners?: readonly ClusterObject[];
}

/** How many objects of one kind a Namespace has. */
export interface Holding {
  resource: Resource;
  count: number;
}

/** What a deletion would take along, as far as a protection may object to it. */
export interface Cascade {
  /** One that has another owner too might stay, and still counts. */
  along: Dependent[];
  /** For a Namespace, of every kind that is looked at. */
  holdings: Holding[] | undefined;
  /** Why there may be more. */
  errors: readonly unknown[];
}

/** The objects that matter in some part of a cluster. */
interface CascadeIndex {
  /** Under the uid of each owner above them. */
  byAncestor: ReadonlyMap<string, readonly ClusterObject[]>;
  byNamespace: ReadonlyMap<string | undefined, readonly ClusterObject[]>;
  /** By the uid of the object beneath them. */
  markedOwners: ReadonlyMap<string, readonly ClusterObject[]>;
  listings: ReadonlyMap<Resource, Listing<ClusterObject>>;
  errors: readonly unknown[];
}

export async function cascadeOf(object: ClusterObject, reach: Reach, vantage: Vantage, facts: Facts): Promise<Cascade> {
  const { byAncestor, byNamespace, markedOwners, listings, errors } = await facts.get(
    indexFor(object.resource, object.namespace, reach, vantage),
  );
  const going = new Map([[object.uid, object]]);
  for (const { resource, name, uid } of going.values()) {
    const inside = isKind(resource, NAMESPACES) ? byNamespace.get(name) : undefined;
    for (const each of [...(byAncestor.get(uid) ?? []), ...(inside ?? [])]) going.set(each.uid, each);
  }
  // The lists of the whole cluster are trusted for longer than those of one namespace, so its own are read as well.
  const own = isKind(object.resource, NAMESPACES) ? await coreIn(object.name, vantage, facts) : [];
  for (const each of own) going.set(each.uid, each);
  going.delete(object.uid);
  const along = [...going.values()].map((each) =>
    markedOwners.has(each.uid) ? { ...each, markedOwners: markedOwners.get(each.uid) } : each,
  );
  const holdings = isKind(object.resource, NAMESPACES)
    ? [...listings].map(([resource, { counts }]) => ({ resource, count: counts.get(object.name) ?? 0 }))
    : undefined;
  return { along, holdings: holdings?.filter(({ count }) => count > 0), errors };
}

async function coreIn(namespace: string, vantage: Vantage, facts: Facts): Promise<ClusterObject[]> {
  const { cluster } = vantage;
  const place = await vantage.placeOf(namespace);
  const kinds = place === undefined ? [] : await cluster.listable(CORE_KINDS);
  const lists = await Promise.all(kinds.map((kind) => facts.get(cluster.dependents.of(kind, place))));
  return lists.flatMap((listing) => listing.in(namespace));
}

function indexFor(
  candidate: Resource,
  namespace: string | undefined,
  reach: Reach,
  vantage: Vantage,
): Fact<CascadeIndex> {
  const key = `cascade ${fullName(candidate)} ${namespace} ${reach.depth} ${reach.unchecked.join()}`;
  return vantage.derived(
    key,
    () => new Fact(Infinity, (facts) => readIndex(candidate, namespace, reach, vantage, facts)),
  );
}

async function readIndex(
  candidate: Resource,
  namespace: string | undefined,
  { depth, unchecked }: Reach,
  vantage: Vantage,
  facts: Facts,
): Promise<CascadeIndex> {
  const { cluster } = vantage;
  const [served, place, listings] = await Promise.all([
    servedKinds(cluster.reader, depth, unchecked),
    namespace && vantage.placeOf(namespace),
    namespace === undefined ? cluster.dependentsAcross() : cluster.dependents,
  ]);
  const kinds = await cluster.listable(checkedKinds(candidate, depth, unchecked, served));

  const steps = depth === 'steps' ? stepsOf(candidate) : [];
  const errors: unknown[] = [];
  const read = new Map<Resource, Listing<ClusterObject>>();
  const readKind = async (kind: Resource): Promise<ClusterObject[]> => {
    // The collector of pods may have listed all pods already. A large list can be up to 10 seconds old, so for any
    // other kind of candidate it is used only if it is small.
    const hasAll = isKind(kind, PODS) && listings.has(kind, undefined);
    const isListed = hasAll && (isKind(candidate, PODS) || (namespace !== undefined && (await vantage.isSmall())));
    const fact = (isAnyOf(steps, kind) ? cluster.steps : listings).of(kind, isListed ? undefined : place);
    const first = await anyAge(fact);
    const listing = isWorthFollowing(kind, first, candidate) ? await facts.get(fact) : first;
    read.set(kind, listing);
    return namespace === undefined ? listing.all() : listing.in(namespace);
  };
  const lists = kinds.map((kind) =>
    readKind(kind).catch((error: unknown) => {
      errors.push(error);
      return [];
    }),
  );
  const objects = (await Promise.all(lists)).flat();

  const followed = depth === 'core' || depth === 'steps' ? [...CORE_KINDS, ...steps] : undefined;
  const follows = (named: OwnerReference): boolean => !followed || isAnyOf(followed, kindOf(named));
  const byAncestor = new Map<string, ClusterObject[]>();
  const markedOwners = new Map<string, ClusterObject[]>();
  const climb = async (object: ClusterObject): Promise<void> => {
    const mayHide = (named: OwnerReference): boolean => !isPrecious(object) && isUnchecked(named, served, unchecked);
    const ancestry = await vantage.ancestry(object, facts, (named) => follows(named) && !mayHide(named));
    errors.push(...ancestry.errors);
    const marked = ancestry.owners.filter((owner) => owner.namespace === undefined && owner.marks.length > 0);
    if (marked.length > 0) markedOwners.set(object.uid, marked);
    const named = [object, ...ancestry.owners].flatMap(({ ownerReferences }) => ownerReferences.map(({ uid }) => uid));
    for (const uid of unique(named)) getOrAdd(byAncestor, uid, () => []).push(object);
  };
  await Promise.all(objects.filter(({ ownerReferences }) => ownerReferences.length > 0).map(climb));
  const byNamespace = groupBy(objects, (each) => each.namespace);
  return { byAncestor, byNamespace, markedOwners, listings: read, errors: unique(errors) };
}

/** The owners of such an object are followed even through a kind that is unchecked. */
function isPrecious({ resource, marks }: ClusterObject): boolean {
  return marks.length > 0 || isAnyOf(CORE_KINDS, resource) || isAnyOf([...STORAGE_KINDS, NAMESPACES], resource);
}

/** A reference has no plural. Where discovery was not asked for it, a pattern can match only by the group. */
function isUnchecked(named: OwnerReference, served: readonly Resource[], unchecked: readonly string[]): boolean {
  if (unchecked.length === 0) return false;
  const kind = kindOf(named);
  const guess = { ...kind, version: '', plural: kind.kind.toLowerCase(), isNamespaced: true };
  return !isChecked(served.find((each) => isKind(each, kind)) ?? guess, unchecked);
}

/** A large kind of which nothing can go along is read once in a sweep: a million reports are not worth a second look. */
function isWorthFollowing(kind: Resource, listing: Listing<ClusterObject>, candidate: Resource): boolean {
  return !listing.isLarge || listing.hasOwned || isAnyOf([PODS, CLAIMS], kind) || isKind(candidate, NAMESPACES);
}
