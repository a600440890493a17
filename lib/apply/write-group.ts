import { randomInt } from 'node:crypto';
import { isRefusedByAdmission } from '../kube/api-error.ts';
import type { Candidate } from '../plan/decision.ts';

const MOST_FAILURES_IN_A_ROW = 5;
/** Admission judges each object, so a run of its refusals says less about the next one. */
const MOST_REFUSALS_IN_A_ROW = 20;

/** The writes to one kind in one namespace. What fails one of them often fails all, so they stop together. */
export class WriteGroup {
  readonly title: string;
  /** Not yet begun, oldest first. */
  readonly waiting: Candidate[] = [];
  running = 0;
  failures = 0;
  /** The first failure, which stands for all. */
  failure: unknown;
  #isProven = false;
  #inARow = { failures: 0, refusals: 0 };
  #isNewestFirst = false;

  constructor(title: string) {
    this.title = title;
  }

  get isStopped(): boolean {
    return this.#inARow.failures >= MOST_FAILURES_IN_A_ROW || this.#inARow.refusals >= MOST_REFUSALS_IN_A_ROW;
  }

  /** Until a write has succeeded, and again after one has failed, writes go one at a time. */
  hasRoom(share: number): boolean {
    return this.running < (this.#isProven ? share : 1);
  }

  /**
   * The oldest, until a write looks as if it would fail on every run. The next is then taken from the other end, and if
   * that fails too, from anywhere.
   */
  take(): Candidate | undefined {
    if (this.#lastingFailures > 1 && !this.isStopped) return this.waiting.splice(randomInt(this.waiting.length), 1)[0];
    return this.#isNewestFirst && !this.isStopped ? this.waiting.pop() : this.waiting.shift();
  }

  succeeded(): void {
    if (this.isStopped) return;
    this.#isProven = true;
    this.#inARow = { failures: 0, refusals: 0 };
  }

  failed(error: unknown): void {
    this.#isProven = false;
    this.failures += 1;
    this.failure ??= error;
    const hadNone = this.#lastingFailures === 0;
    this.#inARow[isRefusedByAdmission(error) ? 'refusals' : 'failures'] += 1;
    if (hadNone && this.#lastingFailures > 0) this.#isNewestFirst = !this.#isNewestFirst;
  }

  /** Of those in a row. One failure alone may be chance, and does not upset the order. */
  get #lastingFailures(): number {
    return this.#inARow.refusals + Math.max(this.#inARow.failures - 1, 0);
  }
}
