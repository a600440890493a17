import { untilAborted } from '../base/abort.ts';
import type { Cached } from '../base/cached.ts';
import type { Recheck } from '../collectors/scan.ts';
import { leadOf } from '../collectors/verdict.ts';
import type { Change } from '../collectors/verdict.ts';
import { TooSlow } from '../kube/client.ts';
import type { Gate } from '../kube/client.ts';
import type { Pacer } from './pacer.ts';

/** What a change rested on is no longer so. */
export class Overtaken extends Error {}

/** What a change rests on could not be read again. */
export class Unconfirmable extends Error {}

/** Facts are read a little early, so that they are still fresh when the request has its connection. */
const MARGIN_MS = 250;
const MOST_ROUNDS = 5;

/** Holds one write until all that it rests on is fresh, and still says "change". */
export class WriteGate implements Gate {
  readonly #change: Change;
  readonly #rechecks: readonly Recheck[];
  readonly #facts: readonly Cached<unknown>[];
  readonly #pace: Pacer;
  readonly #halt: AbortSignal;
  #unanswered = 0;

  constructor(change: Change, rechecks: readonly Recheck[], pace: Pacer, halt: AbortSignal) {
    this.#change = change;
    this.#rechecks = rechecks;
    this.#facts = rechecks.flatMap(({ facts }) => facts);
    this.#pace = pace;
    this.#halt = halt;
  }

  /** Whether some attempt left without the server saying that it did nothing. */
  get mayHaveActed(): boolean {
    return this.#unanswered > 0;
  }

  open(): Promise<void> {
    return this.#pace(async () => {
      await this.#refresh();
      const objection = this.#objection();
      this.#halt.throwIfAborted();
      if (objection !== undefined) throw new Overtaken(objection);
    });
  }

  isOpen(): boolean {
    return this.#facts.every((fact) => fact.isFresh()) && this.#objection() === undefined && !this.#halt.aborted;
  }

  onSent(): void {
    this.#unanswered += 1;
  }

  onRefused(): void {
    this.#unanswered -= 1;
  }

  /** While a slow fact is read, a quick one can go stale again. */
  async #refresh(): Promise<void> {
    for (let round = 0; ; round += 1) {
      this.#halt.throwIfAborted();
      const stale = this.#facts.filter((fact) => !fact.isFresh(MARGIN_MS));
      if (stale.length === 0) return;
      if (round === MOST_ROUNDS) throw new TooSlow();
      const reads = Promise.all(stale.map((fact) => fact.refresh()));
      await untilAborted(reads, this.#halt).catch((cause: unknown) => {
        throw new Unconfirmable('what it rests on could not be read again', { cause });
      });
    }
  }

  #objection(): string | undefined {
    for (const recheck of this.#rechecks) {
      const verdict = recheck.judge(this.#change);
      if (!verdict) return 'it could not be judged again';
      if (verdict.decision !== 'change' || verdict.action !== this.#change.action) return leadOf(verdict).message;
    }
    return undefined;
  }
}
