import { groupBy } from '../base/collections.ts';
import { Failure } from '../base/errors.ts';
import type { Chain } from '../collectors/scan.ts';
import { hasStatus } from '../kube/api-error.ts';
import { controllerOf, objectSchema } from '../kube/objects/meta.ts';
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
import { NotInDump } from '../kube/reader.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { listIn } from '../kube/reads.ts';
import type { Places } from '../kube/reads.ts';

/** For each kind whose controllers are followed, the kinds that those can be. */
const OWNER_KINDS: readonly (readonly [Resource, readonly Resource[]])[] = [
  [PODS, [REPLICA_SETS, DEPLOYMENTS, STATEFUL_SETS, DAEMON_SETS, JOBS, CRON_JOBS]],
  [REPLICA_SETS, [DEPLOYMENTS]],
  [JOBS, [CRON_JOBS]],
];

/** Up to this many owners of one kind are got one by one. */
const MOST_GETS = 20;
/** Owner references can form a ring. */
const LONGEST_CHAIN = 5;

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
  "a keep mark on a pod's workload does not protect it, and no owned pod that may still run is forced without a dead node";

/** What an object's chain starts from. */
export interface Owned {
  namespace: string | undefined;
  controller: OwnerReference | undefined;
}

interface Wanted extends Owned {
  controller: OwnerReference;
  resource: Resource;
}

/** Reads chains of controllers, each owner once, and only those that are asked for. */
export class Workloads {
  readonly #reader: ClusterReader;
  readonly #places: Places;
  /** By `keyOf`. Null for one that is gone. */
  readonly #owners = new Map<string, Meta | null>();
  readonly #gaps = new Map<Resource, NonNullable<Chain['gap']>>();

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
        if (next && !this.#gaps.has(next.resource)) wanted.set(keyOf(next), next);
      }
      if (wanted.size === 0) return;
      await Promise.all(
        [...groupBy(wanted.values(), ({ resource }) => resource)].map(([resource, own]) =>
          this.#readKind(resource, own),
        ),
      );
    }
  }

  chainOf(object: Owned): Chain {
    const { owners, workload, next } = this.#follow(object);
    const unread = next && {
      error: new Failure(`${next.resource.kind} ${next.controller.name} was not read`),
      isWantOfRights: false,
    };
    return { owners, workload, gap: next && (this.#gaps.get(next.resource) ?? unread) };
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
    const keys = new Set(wanted.map(keyOf));
    const pick = (raw: unknown): Meta | undefined => {
      const metadata = raw === undefined ? undefined : parseOrFail(resource, objectSchema, raw).metadata;
      return metadata && keys.has(keyOf({ namespace: metadata.namespace, controller: metadata }))
        ? metadata
        : undefined;
    };
    const get = async ({ namespace, controller: { name } }: Wanted): Promise<Meta | undefined> =>
      pick(await this.#reader.get(resource, { namespace, name }, 'metadata'));
    try {
      const found = await (wanted.length > MOST_GETS
        ? listIn(this.#reader, resource, this.#placesOf(wanted), { form: 'metadata' }, pick)
        : Promise.all(wanted.map(get)));
      for (const key of keys) this.#owners.set(key, null);
      for (const metadata of found)
        if (metadata) this.#owners.set(keyOf({ namespace: metadata.namespace, controller: metadata }), metadata);
    } catch (error) {
      const isWantOfRights = error instanceof NotInDump || (error instanceof Failure && hasStatus(error.cause, 403));
      this.#gaps.set(resource, { error, isWantOfRights });
    }
  }

  #placesOf(wanted: readonly Wanted[]): Places {
    const namespaces = new Set(wanted.map(({ namespace }) => namespace));
    return namespaces.size === 1 || this.#places[0] !== undefined ? [...namespaces] : this.#places;
  }
}

/** By uid: an owner that was made anew under the same name is another object. */
function keyOf({ namespace, controller }: { namespace: string | undefined; controller: { uid: string } }): string {
  return `${namespace}/${controller.uid}`;
}
