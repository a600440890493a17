import { untilAborted } from '../base/abort.ts';
import type { Cached } from '../base/cached.ts';
import { Facts } from '../cluster/facts.ts';
import { leadOf } from '../collectors/verdict.ts';
import { TooSlow } from '../kube/client.ts';
import type { Gate } from '../kube/client.ts';
import { decide } from '../plan/decide.ts';
import type { Candidate, Decision } from '../plan/decision.ts';
import type { Pacer } from './pacer.ts';

/** What a change rested on is no longer so. */
export class Overtaken extends Error {}

/** What a change rests on could not be read again. */
export class Unconfirmable extends Error {}

/** What every write of a sweep rests on, whatever its object. */
export interface Permission {
  facts: readonly Cached<unknown>[];
  /** Aborts `halt` if the facts withdraw it. */
  check(): void;
}

/** Facts are read a little early, so that they are still fresh when the request has its connection. */
const MARGIN_MS = 250;
/** Less than the shortest time that any fact is trusted for. */
const LONGEST_MARGIN_MS = 1500;
const MOST_ROUNDS = 10;

/** Holds one write until it rests on facts that are all fresh. Once any is due to be read again, it is decided anew. */
export class WriteGate implements Gate {
  readonly #candidate: Candidate;
  readonly #permission: Permission;
  readonly #pace: Pacer;
  readonly #halt: AbortSignal;
  #confirmedUntil: number;
  #unanswered = 0;

  constructor(candidate: Candidate, permission: Permission, pace: Pacer, halt: AbortSignal) {
    this.#candidate = candidate;
    this.#permission = permission;
    this.#pace = pace;
    this.#halt = halt;
    this.#confirmedUntil = candidate.standsUntil;
  }

  /** Whether some attempt left without the server saying that it did nothing. */
  get mayHaveActed(): boolean {
    return this.#unanswered > 0;
  }

  /** While one fact is read, another can go stale. So the next round also reads those that would not outlast it. */
  open(): Promise<void> {
    return this.#pace(async () => {
      for (let [round, marginMs] = [0, MARGIN_MS]; round < MOST_ROUNDS; round += 1) {
        const startedAt = performance.now();
        if (!this.#isFresh(marginMs)) await this.#confirm(marginMs);
        this.#permission.check();
        this.#halt.throwIfAborted();
        if (this.#isFresh(MARGIN_MS / 2)) return;
        marginMs = Math.min(MARGIN_MS + performance.now() - startedAt, LONGEST_MARGIN_MS);
      }
      throw new TooSlow();
    });
  }

  isOpen(): boolean {
    this.#permission.check();
    return this.#isFresh(0) && !this.#halt.aborted;
  }

  onSent(): void {
    this.#unanswered += 1;
  }

  onRefused(): void {
    this.#unanswered -= 1;
  }

  #isFresh(marginMs: number): boolean {
    const isConfirmed = performance.now() + marginMs <= this.#confirmedUntil;
    return isConfirmed && this.#permission.facts.every((fact) => fact.isFresh(marginMs));
  }

  async #confirm(marginMs: number): Promise<void> {
    this.#halt.throwIfAborted();
    this.#confirmedUntil = -Infinity;
    const facts = new Facts(marginMs);
    const stale = this.#permission.facts.filter((fact) => !fact.isFresh(marginMs));
    const reads = Promise.all([decide(this.#candidate.cases, facts), ...stale.map((fact) => fact.refresh())]);
    const [decision] = await untilAborted(reads, this.#halt).catch((cause: unknown) => {
      throw unconfirmable(cause);
    });
    this.#permission.check();
    this.#halt.throwIfAborted();
    this.#require(decision);
    this.#confirmedUntil = facts.freshUntil;
  }

  #require({ verdict, isTrial, errors }: Decision): void {
    if (verdict.decision === 'change' && verdict.action === this.#candidate.verdict.action && !isTrial) return;
    throw errors.length > 0 ? unconfirmable(errors[0]) : new Overtaken(leadOf(verdict).message);
  }
}

function unconfirmable(cause: unknown): Unconfirmable {
  return new Unconfirmable('what it rests on could not be read again', { cause });
}
