/** A fact from outside that is trusted only for a short time after it arrived. */
export class Cached<T> {
  readonly #maxAgeMs: number;
  readonly #read: () => Promise<T>;
  #value: T;
  #arrivedAt: number;
  #reading: Promise<void> | undefined;

  /** `arrivedAt` is on the clock of `performance.now()`, which nobody can set. */
  constructor(maxAgeMs: number, read: () => Promise<T>, value: T, arrivedAt = -Infinity) {
    this.#maxAgeMs = maxAgeMs;
    this.#read = read;
    this.#value = value;
    this.#arrivedAt = arrivedAt;
  }

  get value(): T {
    return this.#value;
  }

  /** `marginMs` asks that it also stay fresh for that long. */
  isFresh(marginMs = 0): boolean {
    return performance.now() - this.#arrivedAt + marginMs <= this.#maxAgeMs;
  }

  /** Callers share one read. After a read has failed, every later call fails with the same error. */
  refresh(): Promise<void> {
    this.#reading ??= this.#read().then((value) => {
      this.#value = value;
      this.#arrivedAt = performance.now();
      this.#reading = undefined;
    });
    return this.#reading;
  }

  async current(): Promise<T> {
    if (!this.isFresh()) await this.refresh();
    return this.#value;
  }
}
