import type { Form } from './wire.ts';

const MEBIBYTE = 1024 * 1024;

/**
 * Larger pages save round trips and cost memory. For usual pods, a first page has some 2 MB. Little is kept of a stub, so
 * its pages may grow.
 */
const SIZES: Record<Form, { firstItems: number; mostItems: number; aimBytes: number }> = {
  whole: { firstItems: 250, mostItems: 250, aimBytes: 4 * MEBIBYTE },
  metadata: { firstItems: 500, mostItems: 500, aimBytes: 4 * MEBIBYTE },
  brief: { firstItems: 1000, mostItems: 1000, aimBytes: 4 * MEBIBYTE },
  stub: { firstItems: 1000, mostItems: 2000, aimBytes: 6 * MEBIBYTE },
};
/** Well above the aims, since giving up a page wastes the server's work on it. */
const MOST_BYTES = 12 * MEBIBYTE;
const SHRINK_BY = 8;
const PAGES_BEFORE_GROWING = 8;

/** How many items to ask for next. The API pages by count alone, so their size is learnt from the pages so far. */
export class PageSize {
  readonly #sizes: (typeof SIZES)[Form];
  #items: number;
  /** How many more pages to read before trying a larger one. */
  #hold = 0;

  constructor(form: Form) {
    this.#sizes = SIZES[form];
    this.#items = this.#sizes.firstItems;
  }

  get items(): number {
    return this.#items;
  }

  /** Past this a page is given up. Undefined once there is no smaller one to ask for. */
  get mostBytes(): number | undefined {
    return this.#items > 1 ? MOST_BYTES : undefined;
  }

  shrink(): void {
    this.#items = Math.max(Math.floor(this.#items / SHRINK_BY), 1);
    this.#hold = PAGES_BEFORE_GROWING;
  }

  /** It grows by steps, since a few small items say little about those after them. */
  learn(items: number, bytes: number): void {
    if (items === 0) return;
    const fitting = Math.floor((this.#sizes.aimBytes * items) / bytes);
    const growth = this.#hold-- > 0 ? 1 : 2;
    this.#items = Math.max(Math.min(fitting, growth * this.#items, this.#sizes.mostItems), 1);
  }
}
