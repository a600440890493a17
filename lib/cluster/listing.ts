import { getOrAdd } from '../base/collections.ts';
import { stubSchema } from '../kube/objects/meta.ts';
import type { Stub } from '../kube/objects/meta.ts';
import { parseOrFail } from '../kube/objects/parse.ts';
import { fullName } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { ClusterReader } from '../kube/reader.ts';
import type { Form } from '../kube/wire.ts';
import { anyAge } from './facts.ts';
import type { Fact } from './facts.ts';
import { follow, Followed } from './follow.ts';
import type { Follower } from './follow.ts';

/** What is held of each object of a list. Nothing is held of one for which `pick` gives undefined. */
export interface View<T> {
  form: Form;
  pick: (resource: Resource, metadata: Stub, raw: unknown) => T | undefined;
  /** For a kind that is one of very many, which together take too long to read every few seconds. */
  isLeisurely?: (resource: Resource) => boolean;
}

/** The objects of one kind in one namespace, or in all, as a view holds them. */
export class Listing<T> extends Followed {
  hasOwned = false;
  /** By namespace and uid. */
  readonly #held = new Map<string | undefined, Map<string, T>>();

  /** By namespace, of all that were listed. After a watch it may be too high, but never too low. */
  readonly counts = new Map<string | undefined, number>();

  in(namespace: string | undefined): T[] {
    return [...(this.#held.get(namespace)?.values() ?? [])];
  }

  all(): T[] {
    return [...this.#held.keys()].flatMap((namespace) => this.in(namespace));
  }

  set({ namespace, uid, ownerReferences }: Stub, value: T | undefined): void {
    this.hasOwned ||= ownerReferences.length > 0;
    if (value === undefined) this.#held.get(namespace)?.delete(uid);
    else getOrAdd(this.#held, namespace, () => new Map<string, T>()).set(uid, value);
  }
}

/** The lists of one view that a sweep has needed, each read once and then kept fresh. */
export class Listings<T> {
  readonly #reader: ClusterReader;
  readonly #view: View<T>;
  readonly #facts = new Map<string, Fact<Listing<T>>>();

  constructor(reader: ClusterReader, view: View<T>) {
    this.#reader = reader;
    this.#view = view;
  }

  of(resource: Resource, namespace: string | undefined): Fact<Listing<T>> {
    return getOrAdd(this.#facts, keyOf(resource, namespace), () => this.#factFor(resource, namespace));
  }

  /** Lists now, for someone who wants to see every object anyway. */
  async visit(resource: Resource, namespace: string | undefined, onListed: (metadata: Stub) => void): Promise<void> {
    const fact = this.#factFor(resource, namespace, onListed);
    this.#facts.set(keyOf(resource, namespace), fact);
    await anyAge(fact);
  }

  has(resource: Resource, namespace: string | undefined): boolean {
    return this.#facts.has(keyOf(resource, namespace));
  }

  #factFor(resource: Resource, namespace?: string, onListed?: (metadata: Stub) => void): Fact<Listing<T>> {
    const { form, pick, isLeisurely } = this.#view;
    const follower: Follower<Listing<T>> = {
      create: () => new Listing<T>(),
      isLeisurely: isLeisurely?.(resource),
      take(listing, served, raw, event) {
        // An object that cannot be understood may protect another, so it fails the list.
        const { metadata } = parseOrFail(served, stubSchema, raw);
        listing.set(metadata, event === 'deleted' ? undefined : pick(served, metadata, raw));
        if (event !== 'deleted')
          listing.counts.set(metadata.namespace, (listing.counts.get(metadata.namespace) ?? 0) + 1);
        if (event === 'first') onListed?.(metadata);
      },
    };
    return follow(this.#reader, resource, { namespace, form }, follower);
  }
}

function keyOf(resource: Resource, namespace: string | undefined): string {
  return `${fullName(resource)} ${namespace}`;
}
