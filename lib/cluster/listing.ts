import { getOrAdd } from '../base/collections.ts';
import { SECOND } from '../base/duration.ts';
import { stubSchema } from '../kube/objects/meta.ts';
import type { Stub } from '../kube/objects/meta.ts';
import { parseOrFail } from '../kube/objects/parse.ts';
import { fullName } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { inServedVersion } from '../kube/reads.ts';
import type { Form } from '../kube/wire.ts';
import { anyAge, Fact } from './facts.ts';
import { naming } from './unread.ts';

/** How long a change can go unseen. A list of more than a page or two takes too long for the first. */
const MAX_AGE_MS = { short: 2 * SECOND, long: 10 * SECOND };
const MOST_IN_A_SMALL_LIST = 1000;

/** What is held of each object of a list. Nothing is held of one for which `pick` gives undefined. */
export interface View<T> {
  form: Form;
  pick: (resource: Resource, metadata: Stub, raw: unknown) => T | undefined;
  /** For a kind that is one of very many, which together take too long to read every few seconds. */
  isLeisurely?: (resource: Resource) => boolean;
}

/** The objects of one kind in one namespace, or in all, as a view holds them. */
export class Listing<T> {
  /** Of all that were listed, whether held or not. */
  count = 0;
  hasOwned = false;
  resourceVersion: string | undefined;
  /** By namespace and uid. */
  readonly #held = new Map<string | undefined, Map<string, T>>();

  get isLarge(): boolean {
    return this.count > MOST_IN_A_SMALL_LIST;
  }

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
    const maxAgeMs = ({ isLarge }: Listing<T>): number =>
      isLarge || this.#view.isLeisurely?.(resource) ? MAX_AGE_MS.long : MAX_AGE_MS.short;
    const read = async (served: Resource, last: Listing<T> | undefined): Promise<Listing<T>> =>
      last?.isLarge && (await this.#catchUp(served, namespace, last))
        ? last
        : this.#list(served, namespace, last ? undefined : onListed);
    return new Fact(maxAgeMs, (_, last: Listing<T> | undefined) =>
      inServedVersion(this.#reader, resource, (served) => read(served, last)).catch(
        naming('list', resource, namespace),
      ),
    );
  }

  /** An object that cannot be understood may protect another, so it fails the list. */
  async #list(resource: Resource, namespace?: string, onListed?: (metadata: Stub) => void): Promise<Listing<T>> {
    const listing = new Listing<T>();
    const onPage = (version: string | undefined): void => void (listing.resourceVersion ??= version);
    await this.#reader.list(resource, { namespace, form: this.#view.form, mayResume: true, onPage }, (raw) => {
      const { metadata } = parseOrFail(resource, stubSchema, raw);
      listing.count += 1;
      listing.set(metadata, this.#view.pick(resource, metadata, raw));
      onListed?.(metadata);
    });
    return listing;
  }

  async #catchUp(resource: Resource, namespace: string | undefined, listing: Listing<T>): Promise<boolean> {
    const { form, pick } = this.#view;
    const since = listing.resourceVersion;
    const news = since && (await this.#reader.changesSince(resource, { namespace, form }, since));
    if (!news) return false;
    for (const { isDeleted, object } of news.changes) {
      const { metadata } = parseOrFail(resource, stubSchema, object);
      listing.set(metadata, isDeleted ? undefined : pick(resource, metadata, object));
    }
    listing.resourceVersion = news.resourceVersion;
    return true;
  }
}

function keyOf(resource: Resource, namespace: string | undefined): string {
  return `${fullName(resource)} ${namespace}`;
}
