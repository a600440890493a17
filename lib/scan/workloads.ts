import { getOrAdd, groupBy } from '../base/collections.ts';
import { Failure } from '../base/errors.ts';
import type { Chain } from '../collectors/scan.ts';
import { controllerOf, LONGEST_CHAIN, objectSchema } from '../kube/objects/meta.ts';
import type { Meta, OwnerReference } from '../kube/objects/meta.ts';
import { parseOrFail } from '../kube/objects/parse.ts';
import {
  CRON_JOBS,
  DAEMON_SETS,
  DEPLOYMENTS,
  groupOf,
  isKind,
  JOBS,
  PODS,
  REPLICA_SETS,
  STATEFUL_SETS,
} from '../kube/objects/resources.ts';
import type { Resource, Right } from '../kube/objects/resources.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { isWantOfRights } from '../kube/reads.ts';
import type { Places } from '../kube/reads.ts';

/** For each kind whose controllers are followed, the kinds that those can be. */
const OWNER_KINDS: readonly (readonly [Resource, readonly Resource[]])[] = [
  [PODS, [REPLICA_SETS, DEPLOYMENTS, STATEFUL_SETS, DAEMON_SETS, JOBS, CRON_JOBS]],
  [REPLICA_SETS, [DEPLOYMENTS]],
  [JOBS, [CRON_JOBS]],
];

/** Up to this many owners of one kind are got one by one. */
const MOST_GETS = 20;

export function ownerKindsOf(resource: Resource): readonly Resource[] {
  return OWNER_KINDS.find(([owned]) => isKind(owned, resource))?.[1] ?? [];
}

/** The rights to read the chains of a kind that is swept. */
export function chainRights(swept: Resource): Right[] {
  const ifMissing = isKind(swept, PODS) ? { ifMissing: WITHOUT_CHAINS } : {};
  return ownerKindsOf(swept).flatMap((resource) =>
    (['get', 'list'] as const).map((verb): Right => ({ resource, verb, where: 'scope', ...ifMissing })),
  );
}

export const WITHOUT_CHAINS =
  "a keep mark on a pod's workload does not protect it, and no owned pod that may still run is evicted, or forced without a dead node";

/** What an object's chain starts from. */
export interface Owned {
  namespace: string | undefined;
  controller: OwnerReference | undefined;
}

interface Wanted extends Owned {
  controller: OwnerReference;
  resource: Resource;
}

type Gap = NonNullable<Chain['gap']>;

/** Reads chains of controllers, each owner once, and only those that are asked for. */
export class Workloads {
  /** When the oldest of what it knows arrived, on the clock of `performance.now()`. */
  oldestAt: number | undefined;
  readonly #reader: ClusterReader;
  readonly #places: Places;
  /** By `keyOf`. Null for one that is gone. */
  readonly #owners = new Map<string, Meta | null>();
  /** By `keyOf` too: a refusal in one namespace must not hide the marks in another. */
  readonly #gaps = new Map<string, Gap>();
  /** The first failure of each sort on each kind, which stands for the rest. */
  readonly #firstGaps = new Map<string, Gap>();

  constructor(reader: ClusterReader, places: Places) {
    this.#reader = reader;
    this.#places = places;
  }

  /** It never throws: a chain that cannot be read has a gap. */
  async read(objects: readonly Owned[]): Promise<void> {
    for (let level = 0; level < LONGEST_CHAIN; level += 1) {
      const wanted = new Map<string, Wanted>();
      for (const object of objects) {
        const { next } = this.#follow(object);
        if (next && !this.#gaps.has(keyOf(next))) wanted.set(keyOf(next), next);
      }
      if (wanted.size === 0) return;
      await Promise.all(
        [...groupBy(wanted.values(), ({ resource }) => resource)].map(([resource, own]) =>
          this.#readKind(resource, own),
        ),
      );
    }
  }

  /** The chains as they are now. It throws what kept one from being read, but for a want of rights. */
  async readAgain(objects: readonly Owned[]): Promise<Workloads> {
    const again = new Workloads(this.#reader, this.#places);
    await again.read(objects);
    for (const gap of again.#firstGaps.values()) if (!gap.isWantOfRights) throw gap.error;
    return again;
  }

  chainOf(object: Owned): Chain {
    const { owners, workload, next } = this.#follow(object);
    return { owners, workload, gap: next && (this.#gaps.get(keyOf(next)) ?? notRead(next)) };
  }

  /** As far as is known. `next` is the first owner that is not. */
  #follow({ namespace, controller: first }: Owned): Omit<Chain, 'gap'> & { next?: Wanted } {
    const owners: Chain['owners'][number][] = [];
    let workload = first;
    for (let controller = first; controller && owners.length < LONGEST_CHAIN;) {
      workload = controller;
      const named = { group: groupOf(controller.apiVersion), kind: controller.kind };
      const resource = ownerKindsOf(PODS).find((each) => isKind(each, named));
      const metadata = resource ? this.#owners.get(keyOf({ namespace, controller })) : null;
      if (!resource || metadata === null) break;
      if (!metadata) return { owners, workload, next: { namespace, controller, resource } };
      owners.push({ resource, metadata });
      controller = controllerOf(metadata);
    }
    return { owners, workload };
  }

  async #readKind(resource: Resource, wanted: readonly Wanted[]): Promise<void> {
    const parse = (raw: unknown): Meta => parseOrFail(resource, objectSchema, raw).metadata;
    const get = async ({ namespace, controller: { name } }: Wanted): Promise<Meta[]> => {
      const raw = await this.#reader.get(resource, { namespace, name }, 'brief');
      return raw === undefined ? [] : [parse(raw)];
    };
    const list = (namespace: string | undefined, own: readonly Wanted[]): Promise<Meta[]> => {
      const keys = new Set(own.map(keyOf));
      return this.#reader.list(resource, { namespace, form: 'brief' }, (raw) => {
        const metadata = parse(raw);
        return keys.has(keyOfOwner(metadata)) ? metadata : undefined;
      });
    };
    await Promise.all(
      // A dump costs no requests, and only a get lets it say that it may merely lack an owner.
      wanted.length > MOST_GETS && !this.#reader.isDump
        ? [...this.#byPlace(wanted)].map(([place, own]) => this.#record(resource, own, list(place, own)))
        : wanted.map((one) => this.#record(resource, [one], get(one))),
    );
  }

  async #record({ kind }: Resource, wanted: readonly Wanted[], reading: Promise<Meta[]>): Promise<void> {
    try {
      const found = new Map((await reading).map((metadata) => [keyOfOwner(metadata), metadata]));
      this.oldestAt ??= performance.now();
      for (const key of wanted.map(keyOf)) this.#owners.set(key, found.get(key) ?? null);
    } catch (error) {
      const own = { error, isWantOfRights: isWantOfRights(error) };
      const gap = getOrAdd(this.#firstGaps, `${kind} ${own.isWantOfRights}`, () => own);
      for (const key of wanted.map(keyOf)) this.#gaps.set(key, gap);
    }
  }

  /** One list for the whole cluster, unless the sweep or the owners keep to fewer namespaces. */
  #byPlace(wanted: readonly Wanted[]): ReadonlyMap<string | undefined, readonly Wanted[]> {
    const byNamespace = groupBy(wanted, ({ namespace }) => namespace);
    return byNamespace.size === 1 || this.#places[0] !== undefined ? byNamespace : new Map([[undefined, wanted]]);
  }
}

function notRead({ resource, controller }: Wanted): Gap {
  return { error: new Failure(`${resource.kind} ${controller.name} was not read`), isWantOfRights: false };
}

function keyOfOwner(metadata: Meta): string {
  return keyOf({ namespace: metadata.namespace, controller: metadata });
}

/** By uid: an owner that was made anew under the same name is another object. */
function keyOf({ namespace, controller }: { namespace: string | undefined; controller: { uid: string } }): string {
  return `${namespace}/${controller.uid}`;
}
