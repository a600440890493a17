import { advice } from '../../base/advice.ts';
import type { Advice } from '../../base/advice.ts';
import { getOrAdd, unique } from '../../base/collections.ts';
import type { Problem } from '../../base/problem.ts';
import { SERVING } from '../objects/knative.ts';
import {
  AUTOSCALERS,
  CONFIG_MAPS,
  CONFIGURATIONS,
  fullName,
  groupOf,
  NAMESPACES,
  REVISIONS,
  ROUTES,
  SERVICES,
  WORKLOAD_KINDS,
} from '../objects/resources.ts';
import type { Resource } from '../objects/resources.ts';
import { NotInDump } from '../reader.ts';
import type { ClusterReader, ListOptions, ServedKinds } from '../reader.ts';
import type { Address } from '../wire.ts';
import { itemsOf } from './files.ts';
import type { Item } from './files.ts';
import { addDumpHint } from './hint.ts';
import { kindInDump } from './kinds.ts';

const KNATIVE = [REVISIONS, CONFIGURATIONS, ROUTES, SERVICES, AUTOSCALERS];

function addHint(what: string): Advice {
  return addDumpHint(`${what} -o json`);
}

/** A cluster as `kubectl get -o json` or `-o yaml` printed it. It has no server, so the time is this machine's. */
export class DumpReader implements ClusterReader {
  readonly now = Date.now();
  readonly version = undefined;
  readonly isDump = true;
  /** By kind, and then by namespace and name. */
  readonly #items = new Map<string, Map<string, Item>>();
  /** The namespaces in which each kind was dumped. */
  readonly #namespaces = new Map<string, Set<string | undefined>>();
  /** By kind, without what is only assumed. */
  readonly #dumped: readonly Item[][];
  readonly #warnings = new Map<string, Problem>();

  constructor(dumps: readonly { origin: string; text: string }[]) {
    // An object that is in two of the files counts once, or it would fill a minimum twice.
    for (const item of dumps.flatMap(({ origin, text }) => itemsOf(origin, text))) {
      getOrAdd(this.#items, typeOf(item), () => new Map()).set(addressOf(item.metadata), item);
      getOrAdd(this.#namespaces, typeOf(item), () => new Set()).add(item.metadata.namespace);
    }
    this.#dumped = [...this.#items.values()].map((items) => [...items.values()]);
  }

  /** The guards that were asked for and could not be checked. */
  get warnings(): Problem[] {
    return [...this.#warnings.values()];
  }

  has(resource: Resource): boolean {
    return this.#items.has(keyOf(resource));
  }

  async resolve(name: string): Promise<Resource | undefined> {
    return kindInDump(name, this.#dumped);
  }

  async kinds(): Promise<ServedKinds> {
    const names = this.#dumped.flatMap(([first]) => (first ? `${first.kind}.${groupOf(first.apiVersion)}` : []));
    return { kinds: names.flatMap((name) => kindInDump(name, this.#dumped) ?? []), unanswered: [] };
  }

  async changesSince(): Promise<undefined> {
    return undefined;
  }

  async list<T>(resource: Resource, { namespace }: ListOptions, pick: (item: unknown) => T | undefined): Promise<T[]> {
    const items = [...this.#all(resource).values()].filter(
      ({ metadata }) => !namespace || metadata.namespace === namespace,
    );
    return items.map(({ raw }) => pick(raw)).filter((value) => value !== undefined);
  }

  async get(resource: Resource, { namespace, name }: Address): Promise<unknown> {
    const found = this.#all(resource).get(addressOf({ namespace, name }));
    if (!found && WORKLOAD_KINDS.includes(resource)) this.#missOwner(resource, { namespace, name });
    if (!found && resource === CONFIG_MAPS) {
      this.#warnings.set(`${namespace}/${name}`, {
        message: `the dump has no ConfigMap ${namespace}/${name}, so what the cluster sets there is not known, and a real run may decide otherwise`,
        ...addHint(`configmap ${name} -n ${namespace}`),
      });
    }
    return found?.raw;
  }

  async isNotInstalled(): Promise<boolean> {
    return false;
  }

  until(): ClusterReader {
    return this;
  }

  /** A dump cannot say that a cluster has none of a kind, so a kind that is absent is taken as not dumped. */
  #all(resource: Resource): ReadonlyMap<string, Item> {
    const items = this.#items.get(keyOf(resource));
    if (items) return items;
    if (resource === NAMESPACES) return this.#assumedNamespaces();
    const isOwnedByService = [...(this.#items.get(keyOf(REVISIONS))?.values() ?? [])].some(
      ({ metadata }) => SERVING.service in metadata.labels,
    );
    if (resource === CONFIG_MAPS || (resource === SERVICES && !isOwnedByService)) return new Map();
    const family = [KNATIVE, WORKLOAD_KINDS].find((kinds) => kinds.includes(resource)) ?? [resource];
    const wanted = family.filter((each) => !this.has(each));
    throw new NotInDump(`the dump has no ${fullName(resource)}, which a guard needs`, {
      hint: advice`If the cluster has none, plan against it directly. ${addHint(`${wanted.map(fullName).join(',')} -A`)}`,
    });
  }

  /** Owners are often dumped for some namespaces only. Among others of its kind, one that is absent may well be gone. */
  #missOwner(resource: Resource, { namespace, name }: Address): void {
    const hint = addHint(`${fullName(resource)} -A`);
    if (!this.#namespaces.get(keyOf(resource))?.has(namespace))
      throw new NotInDump(`the dump has no ${fullName(resource)} in ${namespace}, which a guard needs`, { hint });
    getOrAdd(this.#warnings, resource.kind, () => ({
      message: `an owner that the dump lacks, such as ${resource.kind} ${namespace}/${name}, is taken as gone. If it is not, a real run may decide otherwise`,
      ...hint,
    }));
  }

  /** A dump of pods alone is the usual one, and a plan from it can delete nothing. */
  #assumedNamespaces(): ReadonlyMap<string, Item> {
    this.#warnings.set(NAMESPACES.kind, {
      message:
        'the dump has no Namespaces, so their keep marks and labels were not checked, and a real run may decide otherwise',
      ...addHint('namespaces'),
    });
    const names = unique(this.#dumped.flat().flatMap(({ metadata }) => metadata.namespace ?? []));
    const assumed = names.map((name): Item => ({
      apiVersion: 'v1',
      kind: NAMESPACES.kind,
      metadata: { name, namespace: undefined, labels: {} },
      raw: { metadata: { name } },
    }));
    return getOrAdd(
      this.#items,
      keyOf(NAMESPACES),
      () => new Map(assumed.map((item) => [addressOf(item.metadata), item])),
    );
  }
}

/** By group and not by version, and never by kind alone: Knative's Service is not the core one. */
function keyOf({ group, kind }: Pick<Resource, 'group' | 'kind'>): string {
  return `${group}/${kind}`;
}

function typeOf({ apiVersion, kind }: Item): string {
  return keyOf({ group: groupOf(apiVersion), kind });
}

function addressOf({ namespace, name }: Address): string {
  return `${namespace}/${name}`;
}
