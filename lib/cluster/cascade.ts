import { getOrAdd, groupBy, unique } from '../base/collections.ts';
import { kindOf } from '../kube/objects/meta.ts';
import type { OwnerReference } from '../kube/objects/meta.ts';
import { CLAIMS, fullName, isAnyOf, isKind, NAMESPACES, PODS } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import { checkedKinds, CORE_KINDS, servedKinds } from './checked-kinds.ts';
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

/** What a deletion would take along, as far as a protection may object to it. */
export interface Cascade {
  /** One that has another owner too might stay, and still counts. */
  along: ClusterObject[];
  /** Why there may be more. */
  errors: readonly unknown[];
}

/** The objects that matter in some part of a cluster. */
interface Index {
  /** Under the uid of each owner above them. */
  byAncestor: ReadonlyMap<string, readonly ClusterObject[]>;
  byNamespace: ReadonlyMap<string | undefined, readonly ClusterObject[]>;
  errors: readonly unknown[];
}

export async function cascadeOf(object: ClusterObject, reach: Reach, vantage: Vantage, facts: Facts): Promise<Cascade> {
  const { byAncestor, byNamespace, errors } = await facts.get(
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
  return { along: [...going.values()], errors };
}

async function coreIn(namespace: string, vantage: Vantage, facts: Facts): Promise<ClusterObject[]> {
  const { cluster } = vantage;
  const place = await vantage.placeOf(namespace);
  const kinds = place === undefined ? [] : await cluster.listable(CORE_KINDS);
  const lists = await Promise.all(kinds.map((kind) => facts.get(cluster.dependents.of(kind, place))));
  return lists.flatMap((listing) => listing.in(namespace));
}

function indexFor(candidate: Resource, namespace: string | undefined, reach: Reach, vantage: Vantage): Fact<Index> {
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
): Promise<Index> {
  const { cluster } = vantage;
  const [served, place, listings] = await Promise.all([
    servedKinds(cluster.reader, depth, unchecked),
    namespace && vantage.placeOf(namespace),
    namespace === undefined ? cluster.dependentsAcross() : cluster.dependents,
  ]);
  const kinds = await cluster.listable(checkedKinds(candidate, depth, unchecked, served));

  const steps = depth === 'steps' ? stepsOf(candidate) : [];
  const errors: unknown[] = [];
  const readKind = async (kind: Resource): Promise<ClusterObject[]> => {
    // The collector of pods has listed them all. A large list is trusted for longer, so only that collector makes do with one.
    const hasAll = isKind(kind, PODS) && listings.has(kind, undefined);
    const isListed = hasAll && (isKind(candidate, PODS) || (namespace !== undefined && (await vantage.isSmall())));
    const fact = (isAnyOf(steps, kind) ? cluster.steps : listings).of(kind, isListed ? undefined : place);
    const first = await anyAge(fact);
    const listing = isWorthFollowing(kind, first, candidate) ? await facts.get(fact) : first;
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
  const climb = async (object: ClusterObject): Promise<void> => {
    const ancestry = await vantage.ancestry(object, facts, follows);
    errors.push(...ancestry.errors);
    const named = [object, ...ancestry.owners].flatMap(({ ownerReferences }) => ownerReferences.map(({ uid }) => uid));
    for (const uid of unique(named)) getOrAdd(byAncestor, uid, () => []).push(object);
  };
  await Promise.all(objects.filter(({ ownerReferences }) => ownerReferences.length > 0).map(climb));
  return { byAncestor, byNamespace: groupBy(objects, (each) => each.namespace), errors: unique(errors) };
}

/** A large kind of which nothing can go along is read once in a sweep: a million reports are not worth a second look. */
function isWorthFollowing(kind: Resource, listing: Listing<ClusterObject>, candidate: Resource): boolean {
  return !listing.isLarge || listing.hasOwned || isAnyOf([PODS, CLAIMS], kind) || isKind(candidate, NAMESPACES);
}
