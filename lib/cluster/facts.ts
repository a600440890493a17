/** A value, and the moment until which it may be trusted, on the clock of `performance.now()`. */
interface Reading<T> {
  value: T;
  freshUntil: number;
  /** From then on, asking for it starts another read. */
  currentUntil: number;
}

/** Gives a fact's value. What it reads through `facts` limits how long that is fresh. `last` is the value before. */
type Read<T> = (facts: Facts, last: T | undefined) => Promise<T>;

/** A watch takes a second. So a fact that lasts long is read again this early, while writes go on by what it said before. */
const AHEAD_MS = 2000;

/** Something about a cluster, which is read when it is first needed and trusted for a short time after it arrived. */
export class Fact<T> {
  readonly #maxAgeMs: number | ((value: T) => number);
  readonly #read: Read<T>;
  #last: Reading<T> | undefined;
  #pending: Promise<Reading<T>> | undefined;

  constructor(maxAgeMs: number | ((value: T) => number), read: Read<T>) {
    this.#maxAgeMs = maxAgeMs;
    this.#read = read;
  }

  /** What was read last, however long ago. */
  get latest(): T {
    if (!this.#last) throw new Error('the fact has not been read');
    return this.#last.value;
  }

  /** Callers share one read. After a read has failed, every later one fails with the same error. */
  reading(marginMs: number): Reading<T> | Promise<Reading<T>> {
    const last = this.#last;
    const now = performance.now();
    if (!last || last.freshUntil - now < marginMs) return (this.#pending ??= this.#readAgain(marginMs));
    if (marginMs > -Infinity && now > last.currentUntil && !this.#pending) {
      this.#pending = this.#readAgain(AHEAD_MS);
      this.#pending.catch(() => {});
    }
    return last;
  }

  async #readAgain(marginMs: number): Promise<Reading<T>> {
    const sources = new Facts(marginMs);
    const value = await this.#read(sources, this.#last?.value);
    const maxAgeMs = typeof this.#maxAgeMs === 'number' ? this.#maxAgeMs : this.#maxAgeMs(value);
    const now = performance.now();
    const freshUntil = Math.min(now + maxAgeMs, sources.freshUntil);
    this.#last = { value, freshUntil, currentUntil: freshUntil - (freshUntil - now > 2 * AHEAD_MS ? AHEAD_MS : 0) };
    this.#pending = undefined;
    return this.#last;
  }
}

/** The facts that one decision reads. It is as fresh as the stalest of them, so nobody has to list them. */
export class Facts {
  freshUntil = Infinity;
  /** Until then none of them is due to be read again, so the same question would get the same answer. */
  currentUntil = Infinity;
  readonly #marginMs: number;

  /** A fact is read again unless it stays fresh for `marginMs`. Unset: any age will do, as it does for a plan. */
  constructor(marginMs = -Infinity) {
    this.#marginMs = marginMs;
  }

  async get<T>(fact: Fact<T>): Promise<T> {
    const reading = fact.reading(this.#marginMs);
    const { value, freshUntil, currentUntil } = reading instanceof Promise ? await reading : reading;
    this.freshUntil = Math.min(this.freshUntil, freshUntil);
    this.currentUntil = Math.min(this.currentUntil, currentUntil);
    return value;
  }

  /** For a plan, what a collector has read already will do. Its age is not known, so no write can rest on it. */
  async firstOr<T>(first: T, readAgain: () => Promise<T>): Promise<T> {
    if (this.#marginMs > -Infinity) return readAgain();
    this.freshUntil = this.currentUntil = -Infinity;
    return first;
  }
}

/** The latest value of a fact, however old, for a use that no write rests on. */
export async function anyAge<T>(fact: Fact<T>): Promise<T> {
  return (await fact.reading(-Infinity)).value;
}
