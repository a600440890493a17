import { Cached } from './cached.ts';

/** A part with less than this left would go stale while the others are read. */
const NEARLY_STALE_MS = 1000;

/** A fact made of several that arrive apart. It is only as fresh as its oldest part, so a slow read cannot renew the rest. */
export class Combined<Part, T> extends Cached<T> {
  readonly #parts: readonly Cached<Part>[];

  constructor(parts: readonly Cached<Part>[], combine: (values: Part[]) => T) {
    const current = (): T => combine(parts.map(({ value }) => value));
    const read = async (): Promise<T> => {
      // Where one part is always slow, only reading the others without it lets all be fresh at once.
      const stale = parts.filter((part) => !part.isFresh(NEARLY_STALE_MS));
      await Promise.all((stale.length > 0 ? stale : parts).map((part) => part.refresh()));
      return current();
    };
    super(Infinity, read, current(), 0);
    this.#parts = parts;
  }

  override isFresh(marginMs = 0): boolean {
    // While some parts are still being read, the value does not yet hold those that have arrived.
    return !this.isReading && this.#parts.every((part) => part.isFresh(marginMs));
  }
}
