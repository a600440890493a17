import { compareText, groupBy, inTurns } from './collections.ts';

/** What decides the place of a change in a run. */
export interface Queued {
  collector: string;
  namespace: string | undefined;
  name: string;
  uid: string;
  verdict: { since: number };
}

/**
 * In turns across collectors, as they first appear, and within each across namespaces. The namespace with the oldest
 * litter has the first turn, so that a cap below their number still reaches each in time.
 */
export function inOrder<T extends Queued>(items: Iterable<T>): T[] {
  const byCollector = [...groupBy(items, ({ collector }) => collector).values()];
  return inTurns(
    byCollector.map((own) => inTurns([...groupBy(own.toSorted(byAge), ({ namespace }) => namespace).values()])),
  );
}

function byAge(a: Queued, b: Queued): number {
  return (
    a.verdict.since - b.verdict.since ||
    compareText(a.namespace ?? '', b.namespace ?? '') ||
    compareText(a.name, b.name)
  );
}

/** Holds the first of any number of items, by `inOrder`. More items can only push one further back, so none is needed again. */
export class Shortlist<T extends Queued> {
  readonly #most: number;
  readonly #onDropped: (item: T) => void;
  readonly #held = new Map<string, T>();
  /** For each collector and namespace, the oldest item that is known to be too far back. */
  readonly #cutoffs = new Map<string, Queued>();

  /** `onDropped` is told of each item that was added and is held no longer. */
  constructor(most: number, onDropped: (item: T) => void) {
    this.#most = most;
    this.#onDropped = onDropped;
  }

  hasPlaceFor(item: Queued): boolean {
    const cutoff = this.#cutoffs.get(queueOf(item));
    return !cutoff || byAge(item, cutoff) < 0;
  }

  add(item: T): void {
    if (this.hasPlaceFor(item)) this.#held.set(item.uid, item);
    else this.#onDropped(item);
    if (this.#held.size > 1.25 * this.#most) this.#trim();
  }

  remove(uid: string): T | undefined {
    const item = this.#held.get(uid);
    this.#held.delete(uid);
    return item;
  }

  all(): T[] {
    if (this.#held.size > this.#most) this.#trim();
    return [...this.#held.values()];
  }

  #trim(): void {
    for (const item of inOrder(this.#held.values()).slice(this.#most).toReversed()) {
      const { collector, namespace, name, uid, verdict } = item;
      this.#held.delete(uid);
      this.#cutoffs.set(queueOf(item), { collector, namespace, name, uid, verdict });
      this.#onDropped(item);
    }
  }
}

function queueOf({ collector, namespace }: Queued): string {
  return `${collector}/${namespace}`;
}
