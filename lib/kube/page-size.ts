import type { Form } from './wire.ts';

/** Some 2 MB a page, for usual pods. Larger pages save round trips and cost memory. */
const MOST_ITEMS: Record<Form, number> = { whole: 250, metadata: 500, brief: 1000, stub: 1000 };
const AIM_BYTES = 4 * 1024 * 1024;
/** Well above the aim, since giving up a page wastes the server's work on it. */
const MOST_BYTES = 3 * AIM_BYTES;
const SHRINK_BY = 8;
const PAGES_BEFORE_GROWING = 8;

/** How many items to ask for next. The API pages by count alone, so their size is learnt from the pages so far. */
export class PageSize {
  readonly #mostItems: number;
  #items: number;
  /** How many more pages to read before trying a larger one. */
  #hold = 0;

  constructor(form: Form) {
    this.#mostItems = MOST_ITEMS[form];
    this.#items = this.#mostItems;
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
    const fitting = Math.floor((AIM_BYTES * items) / bytes);
    const growth = this.#hold-- > 0 ? 1 : 2;
    this.#items = Math.max(Math.min(fitting, growth * this.#items, this.#mostItems), 1);
  }
}
