import { getOrAdd } from '../base/collections.ts';
import type { OwnerReference } from '../kube/objects/meta.ts';
import { PODS } from '../kube/objects/resources.ts';
import type { Places } from '../kube/reads.ts';
import type { Cluster } from './cluster.ts';
import { anyAge } from './facts.ts';
import type { Fact, Facts } from './facts.ts';
import { FEW_NAMESPACES } from './namespaces.ts';
import type { Narrowing } from './namespaces.ts';
import type { ClusterObject } from './object.ts';
import type { Lookup, Owner } from './owners.ts';

/** An object's owners, and theirs, to any depth. */
export interface Ancestry {
  owners: Owner[];
  /** Why some could not be read. */
  errors: unknown[];
}

/** A cluster from where one collector stands: its rights may be for a few namespaces only, and so must its reads be. */
export class Vantage {
  readonly cluster: Cluster;
  readonly places: Places;
  readonly #asked = new Set<string>();
  readonly #derived = new Map<string, unknown>();
  #isSmall: Promise<boolean> | undefined;

  constructor(cluster: Cluster, namespaces: Narrowing) {
    this.cluster = cluster;
    this.places = cluster.scope.places(namespaces);
  }

  get mayListAll(): boolean {
    return this.places.includes(undefined);
  }

  /** Where to list for what is in a namespace: there, or in the whole cluster once that is cheaper. */
  async placeOf(namespace: string): Promise<string | undefined> {
    if (!this.mayListAll) return namespace;
    if (!this.#asked.has(namespace) && this.#asked.size <= FEW_NAMESPACES) {
      this.#asked.add(namespace);
      // Candidates are decided many at a time, so this lets the others name their namespaces too.
      await new Promise((resolve) => setImmediate(resolve));
    }
    if (this.#asked.size > FEW_NAMESPACES) return undefined;
    return this.#asked.size > 1 && (await this.isSmall()) ? undefined : namespace;
  }

  /** Whether all the cluster's pods make a short list. It is known only where they were listed anyway. */
  isSmall(): Promise<boolean> {
    return (this.#isSmall ??= this.#findIfSmall());
  }

  /** A fact that is worked out from others, and shared by the candidates that ask for it under the same key. */
  derived<T>(key: string, create: () => Fact<T>): Fact<T> {
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- a map cannot say that each key has a type of its own
    return getOrAdd(this.#derived, key, create) as Fact<T>;
  }

  owner(named: OwnerReference, of: Pick<ClusterObject, 'namespace'>, facts: Facts): Promise<Lookup> {
    return this.cluster.owners.find(named, of.namespace, this.mayListAll, facts);
  }

  /** References can form a ring, so each owner is visited once. Those for which `follows` is false are not read. */
  async ancestry(object: ClusterObject, facts: Facts, follows?: (named: OwnerReference) => boolean): Promise<Ancestry> {
    const ancestry: Ancestry = { owners: [], errors: [] };
    const seen = new Set([object.uid]);
    const climbed = [object];
    for (const below of climbed) {
      for (const named of below.ownerReferences) {
        if (seen.has(named.uid) || follows?.(named) === false) continue;
        try {
          const owner = await this.owner(named, below, facts);
          // Another reference may give the same uid with the right name.
          if (typeof owner === 'string') continue;
          seen.add(named.uid);
          ancestry.owners.push(owner);
          climbed.push(owner);
        } catch (error) {
          ancestry.errors.push(error);
        }
      }
    }
    return ancestry;
  }

  async #findIfSmall(): Promise<boolean> {
    const { dependents } = this.cluster;
    if (!dependents.has(PODS, undefined)) return false;
    return anyAge(dependents.of(PODS, undefined)).then(
      ({ isLarge }) => !isLarge,
      () => false,
    );
  }
}
