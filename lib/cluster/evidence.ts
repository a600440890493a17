import { SECOND } from '../base/duration.ts';
import { controllerOf } from '../kube/objects/meta.ts';
import type { OwnerReference } from '../kube/objects/meta.ts';
import { parseOrFail } from '../kube/objects/parse.ts';
import { CONTROLLER_REVISIONS, fullName, isAnyOf, PODS, REVISIONS, WORKLOAD_KINDS } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import { findByName } from '../kube/reads.ts';
import { cascadeOf } from './cascade.ts';
import type { Cascade, Dependent, Holding, Reach } from './cascade.ts';
import { BACKING_KINDS, isChecked } from './checked-kinds.ts';
import { CONFIG_KINDS } from './dependents.ts';
import { Fact } from './facts.ts';
import type { Facts } from './facts.ts';
import type { Listings } from './listing.ts';
import type { ClusterObject } from './object.ts';
import type { Lookup, Owner } from './owners.ts';
import type { Standing } from './scope.ts';
import { stateSchema } from './state.ts';
import type { State } from './state.ts';
import { naming } from './unread.ts';
import { indexUses, usersAmong } from './users.ts';
import type { User } from './users.ts';
import type { Vantage } from './vantage.ts';

/** How long a volume that is bound anew can go unseen. */
const STATE_MAX_AGE_MS = 2 * SECOND;

/** One of an object's controllers. */
export interface Link {
  named: OwnerReference;
  owner: Lookup;
}

/**
 * The questions that one decision can ask about one object. Each answer is read when it is first asked for. Where only a
 * part of one could be read, that part is given and the rest is in `errors`, so that the object does not go.
 */
export class Evidence {
  readonly errors = new Set<unknown>();
  readonly facts: Facts;
  readonly #object: ClusterObject;
  readonly #vantage: Vantage;
  readonly #reach: Reach | undefined;
  #above: Promise<Owner[]> | undefined;
  #controllers: Promise<Link[]> | undefined;
  #cascade: Promise<Cascade | undefined> | undefined;
  #along: Promise<Dependent[]> | undefined;

  /** With no `reach`, the change takes nothing along. */
  constructor(object: ClusterObject, vantage: Vantage, reach: Reach | undefined, facts: Facts) {
    this.#object = object;
    this.#vantage = vantage;
    this.#reach = reach;
    this.facts = facts;
  }

  standing(namespace: string): Promise<Standing> {
    return this.#vantage.cluster.scope.standing(namespace, this.facts);
  }

  /** Its owners of every kind, controllers or not, and theirs. */
  above(): Promise<Owner[]> {
    return (this.#above ??= this.#vantage.ancestry(this.#object, this.facts).then(({ owners, errors }) => {
      for (const error of errors) this.errors.add(error);
      return owners;
    }));
  }

  /** From its own controller up to its workload. It ends early at one that cannot be read, which `above` reports. */
  controllers(): Promise<readonly Link[]> {
    return (this.#controllers ??= this.#readControllers());
  }

  /** What its deletion would take along, as far as a protection may object to it. */
  along(): Promise<Dependent[]> {
    return (this.#along ??= (this.#cascade ??= this.#readCascade()).then((cascade) => cascade?.along ?? []));
  }

  /** For a Namespace: how much it has of each kind. */
  async holdings(): Promise<Holding[] | undefined> {
    return (await (this.#cascade ??= this.#readCascade()))?.holdings;
  }

  /** The cluster's volumes and snapshot contents that have a mark. */
  async markedBacking(): Promise<ClusterObject[]> {
    const { cluster } = this.#vantage;
    const read = async (facts: Facts): Promise<ClusterObject[]> => {
      const kinds = await cluster.listable(await this.servedAmong(BACKING_KINDS));
      const lists = await Promise.all(kinds.map((kind) => facts.get(cluster.dependents.of(kind, undefined))));
      return lists.flatMap((listing) => listing.all()).filter(({ marks }) => marks.length > 0);
    };
    return this.#reach ? this.facts.get(this.#vantage.derived('backing', () => new Fact(Infinity, read))) : [];
  }

  /** The pods and templates that name an object. */
  async usersOf(used: ClusterObject): Promise<User[]> {
    const { namespace = '' } = used;
    const vantage = this.#vantage;
    const history = isAnyOf(CONFIG_KINDS, used.resource) ? [CONTROLLER_REVISIONS] : [];
    const kinds = [PODS, ...WORKLOAD_KINDS, ...(await this.servedAmong([REVISIONS, ...history]))];
    const read = async (facts: Facts): Promise<Map<string, User[]>> =>
      indexUses(await listedIn(vantage.cluster.users, kinds, namespace, vantage, facts));
    const byUse = vantage.derived(
      `users ${namespace} ${kinds.map(({ kind }) => kind).join()}`,
      () => new Fact(Infinity, read),
    );
    return usersAmong(await this.facts.get(byUse), used);
  }

  /** Whether another object surely goes with this one: it has no owner that stays. */
  async takes(other: ClusterObject, beneath: readonly string[] = []): Promise<boolean> {
    if (other.uid === this.#object.uid) return true;
    if (other.ownerReferences.length === 0 || beneath.includes(other.uid)) return false;
    for (const named of other.ownerReferences) {
      if (named.uid === this.#object.uid) continue;
      const owner = await this.#vantage.owner(named, other, this.facts).catch((): Lookup => 'gone');
      if (typeof owner === 'string' || !(await this.takes(owner, [...beneath, other.uid]))) return false;
    }
    return true;
  }

  /** For an object that was listed by its metadata. Undefined if it is gone. */
  stateOf(object: ClusterObject): Promise<State | undefined> {
    const { resource, namespace, uid } = object;
    const read = async (): Promise<State | undefined> => {
      const raw = await findByName(this.#vantage.cluster.reader, resource, object).catch(
        naming('list', resource, namespace),
      );
      return raw === undefined ? undefined : parseOrFail(resource, stateSchema, raw);
    };
    // A write is conditional on the version of its own object.
    const maxAgeMs = uid === this.#object.uid ? Infinity : STATE_MAX_AGE_MS;
    return this.facts.get(this.#vantage.derived(`state ${uid} ${maxAgeMs}`, () => new Fact(maxAgeMs, read)));
  }

  /** Those of some add-ons' kinds that the cluster has, and that the policy looks at. */
  async servedAmong(kinds: readonly Resource[]): Promise<Resource[]> {
    const checked = kinds.filter((kind) => isChecked(kind, this.#reach?.unchecked ?? []));
    const served = await Promise.all(checked.map((kind) => this.#vantage.cluster.reader.resolve(fullName(kind))));
    return served.filter((kind) => kind !== undefined);
  }

  /** What a collector's own view holds of some kinds in a namespace. */
  listed<T>(listings: Listings<T>, kinds: readonly Resource[], namespace: string): Promise<T[]> {
    return listedIn(listings, kinds, namespace, this.#vantage, this.facts);
  }

  async #readControllers(): Promise<Link[]> {
    const chain: Link[] = [];
    for (let below = this.#object, named = controllerOf(below); named; named = controllerOf(below)) {
      const { uid } = named;
      if (chain.some((link) => link.named.uid === uid)) break;
      const owner = await this.#vantage.owner(named, below, this.facts).catch((error: unknown): Lookup => {
        this.errors.add(error);
        return 'gone';
      });
      chain.push({ named, owner });
      if (typeof owner === 'string') break;
      below = owner;
    }
    return chain;
  }

  async #readCascade(): Promise<Cascade | undefined> {
    const cascade = this.#reach && (await cascadeOf(this.#object, this.#reach, this.#vantage, this.facts));
    for (const error of cascade?.errors ?? []) this.errors.add(error);
    return cascade;
  }
}

async function listedIn<T>(
  listings: Listings<T>,
  kinds: readonly Resource[],
  namespace: string,
  vantage: Vantage,
  facts: Facts,
): Promise<T[]> {
  const [place, listable] = await Promise.all([vantage.placeOf(namespace), vantage.cluster.listable(kinds)]);
  const lists = await Promise.all(listable.map((kind) => facts.get(listings.of(kind, place))));
  return lists.flatMap((listing) => listing.in(namespace));
}
