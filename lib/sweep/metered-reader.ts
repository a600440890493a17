import type { Named } from '../kube/objects/meta.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { ClusterReader, ListOptions } from '../kube/reader.ts';
import type { Form } from '../kube/wire.ts';

/** About what a judged object takes, with its verdict and its place in the queue. */
const OBJECT_BYTES = 1024;
/** What stays is held only as its reason code. */
const WORD_BYTES = 16;

/** Tells about how much memory each thing that a scan keeps from a list takes. */
export class MeteredReader implements ClusterReader {
  readonly now: number;
  readonly version: string | undefined;
  readonly isDump: boolean;
  readonly #reader: ClusterReader;
  readonly #onHeld: (bytes: number) => void;

  constructor(reader: ClusterReader, onHeld: (bytes: number) => void) {
    this.now = reader.now;
    this.version = reader.version;
    this.isDump = reader.isDump;
    this.#reader = reader;
    this.#onHeld = onHeld;
  }

  list<T>(resource: Resource, options: ListOptions, pick: (item: unknown) => T | undefined): Promise<T[]> {
    return this.#reader.list(resource, options, (item) => {
      const picked = pick(item);
      if (picked !== undefined) this.#onHeld(typeof picked === 'object' ? OBJECT_BYTES : WORD_BYTES);
      return picked;
    });
  }

  get(resource: Resource, address: Named, form?: Form): Promise<unknown> {
    return this.#reader.get(resource, address, form);
  }

  isNotInstalled(resource: Resource, error: unknown): Promise<boolean> {
    return this.#reader.isNotInstalled(resource, error);
  }

  resolve(name: string): Promise<Resource | undefined> {
    return this.#reader.resolve(name);
  }

  until(signal: AbortSignal): ClusterReader {
    return new MeteredReader(this.#reader.until(signal), this.#onHeld);
  }
}
