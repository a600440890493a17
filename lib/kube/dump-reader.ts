import { getOrAdd, unique } from '../base/collections.ts';
import type { Problem } from '../base/problem.ts';
import { itemsOf } from './dump-files.ts';
import type { Item } from './dump-files.ts';
import { kindInDump } from './dump-kinds.ts';
import { SERVING } from './objects/knative.ts';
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
} from './objects/resources.ts';
import type { Resource } from './objects/resources.ts';
import { NotInDump } from './reader.ts';
import type { ClusterReader, ListOptions } from './reader.ts';
import type { Address } from './wire.ts';

const KNATIVE = [REVISIONS, CONFIGURATIONS, ROUTES, SERVICES, AUTOSCALERS];

function addHint(what: string): string {
  return `Add another --from with: kubectl get ${what} -o json`;
}

/** A cluster as `kubectl get -o json` or `-o yaml` printed it. It has no server, so the time is this machine's. */
export class DumpReader implements ClusterReader {
  readonly now = Date.now();
  readonly version = undefined;
  readonly isDump = true;
  readonly #items = new Map<string, Item[]>();
  /** By kind, without what is only assumed. */
  readonly #dumped: readonly Item[][];
  readonly #warnings = new Map<string, Problem>();

  constructor(dumps: readonly { origin: string; text: string }[]) {
    // An object that is in two of the files counts once, or it would fill a minimum twice.
    const items = dumps.flatMap(({ origin, text }) => itemsOf(origin, text));
    const distinct = new Map(
      items.map((item) => [`${typeOf(item)} ${item.metadata.namespace}/${item.metadata.name}`, item]),
    );
    for (const item of distinct.values()) getOrAdd(this.#items, typeOf(item), () => []).push(item);
    this.#dumped = [...this.#items.values()];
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

  async list<T>(resource: Resource, { namespace }: ListOptions, pick: (item: unknown) => T | undefined): Promise<T[]> {
    const items = this.#all(resource).filter(({ metadata }) => !namespace || metadata.namespace === namespace);
    return items.map(({ raw }) => pick(raw)).filter((value) => value !== undefined);
  }

  async get(resource: Resource, { namespace, name }: Address): Promise<unknown> {
    const found = this.#all(resource).find(
      ({ metadata }) => metadata.name === name && metadata.namespace === namespace,
    );
    if (!found && resource === CONFIG_MAPS) {
      this.#warnings.set(`${namespace}/${name}`, {
        message: `the dump has no ConfigMap ${namespace}/${name}, so what the cluster sets there is not known, and a real run may decide otherwise`,
        hint: addHint(`configmap ${name} -n ${namespace}`),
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
  #all(resource: Resource): Item[] {
    const items = this.#items.get(keyOf(resource));
    if (items) return items;
    if (resource === NAMESPACES) return this.#assumedNamespaces();
    const isOwnedByService = this.#items
      .get(keyOf(REVISIONS))
      ?.some(({ metadata }) => SERVING.service in metadata.labels);
    if (resource === CONFIG_MAPS || (resource === SERVICES && !isOwnedByService)) return [];
    const family = [KNATIVE, WORKLOAD_KINDS].find((kinds) => kinds.includes(resource)) ?? [resource];
    const wanted = family.filter((each) => !this.has(each));
    throw new NotInDump(`the dump has no ${fullName(resource)}, which a guard needs`, {
      hint: `If the cluster has none, plan against it directly. ${addHint(`${wanted.map(fullName).join(',')} -A`)}`,
    });
  }

  /** A dump of pods alone is the usual one, and a plan from it can delete nothing. */
  #assumedNamespaces(): Item[] {
    this.#warnings.set(NAMESPACES.kind, {
      message:
        'the dump has no Namespaces, so their keep marks and labels were not checked, and a real run may decide otherwise',
      hint: addHint('namespaces'),
    });
    const names = unique([...this.#items.values()].flat().flatMap(({ metadata }) => metadata.namespace ?? []));
    const assumed = names.map((name): Item => ({
      apiVersion: 'v1',
      kind: NAMESPACES.kind,
      metadata: { name, namespace: undefined, labels: {} },
      raw: { metadata: { name } },
    }));
    this.#items.set(keyOf(NAMESPACES), assumed);
    return assumed;
  }
}

/** By group and not by version, and never by kind alone: Knative's Service is not the core one. */
function keyOf({ group, kind }: Pick<Resource, 'group' | 'kind'>): string {
  return `${group}/${kind}`;
}

function typeOf({ apiVersion, kind }: Item): string {
  return keyOf({ group: groupOf(apiVersion), kind });
}
