import { getOrAdd } from '../base/collections.ts';
import type { Block, Change } from '../collectors/verdict.ts';
import { noTotals } from '../contract/report.ts';
import type { Action, Totals } from '../contract/report.ts';
import { actionOf } from '../plan/actions.ts';
import type { Result } from '../plan/actions.ts';
import { OVER_CAP } from '../plan/choose.ts';
import type { Choice } from '../plan/choose.ts';
import type { Candidate, Decision } from '../plan/decision.ts';
import type { ArchivedOutcome } from '../store/archive-format.ts';

/** One cluster's actions. All are counted, but a backlog is cut as it is listed, so that it costs little memory. */
export class ActionList {
  readonly actions: Action[] = [];
  /** By collector. */
  readonly totals = new Map<string, Totals>();
  /** By uid: since when each has been blocked. One that this sweep deleted, and that finalizers hold, is not here. */
  readonly blockedSince = new Map<string, number>();
  /** Listed or not. */
  hasDeferredEviction = false;
  /** Some litter was only counted, so more may be blocked than is known. */
  hasUnlisted = false;
  omitted = 0;
  readonly #most: number;

  constructor(most = Infinity) {
    this.#most = most;
  }

  add(action: Action): void {
    this.#count(action.policy, action.action, action);
    this.actions.push(action);
  }

  /** Those that had a turn come first, then what is blocked or deferred. */
  addChoice(
    { queue, held, unlisted }: Choice,
    resultOf: (candidate: Candidate, place: number) => Result | undefined,
  ): void {
    const overCap = queue.filter((candidate, place) => {
      const result = resultOf(candidate, place);
      if (result) this.#addLitter(candidate, result);
      return !result;
    });
    for (const [litter, result] of held) this.#addLitter(litter, result);
    for (const candidate of overCap) this.#addLitter(candidate, OVER_CAP);
    for (const [{ collector, action, count }, result] of unlisted) {
      this.#count(collector, action, result, count);
      this.omitted += count;
      this.hasUnlisted = true;
    }
  }

  #addLitter(litter: Decision<Change | Block>, result: Result & ArchivedOutcome): void {
    this.#count(litter.collector, litter.verdict.action, result);
    if (result.outcome === 'blocked' && !result.accepted) this.blockedSince.set(litter.uid, litter.verdict.dueAt);
    if (result.outcome === 'deferred' && !result.unconfirmed && this.actions.length >= this.#most) this.omitted += 1;
    else this.actions.push(actionOf(litter, result));
  }

  #count(collector: string, action: Action['action'], { outcome }: Result, objects = 1): void {
    if (action === 'evict' && outcome === 'deferred') this.hasDeferredEviction = true;
    getOrAdd(this.totals, collector, noTotals)[outcome] += objects;
  }
}
