import { getOrAdd } from '../base/collections.ts';
import { Facts } from '../cluster/facts.ts';
import { Forbidden } from '../cluster/unread.ts';
import { guardsOf, leadOf, rulesBehind } from '../collectors/verdict.ts';
import type { KeptCount } from '../contract/report.ts';
import { Allowance } from '../kube/allowance.ts';
import { Backlog } from './backlog.ts';
import { decide } from './decide.ts';
import { isLitter } from './decision.ts';
import type { Case, Decision } from './decision.ts';
import { Doubts } from './doubts.ts';
import type { ScanRequest } from './request.ts';

/** Cases are decided many at a time, so that what they need is read by a few lists, and the pages need not wait for each. */
export const CASES_AT_ONCE = 2500;
/** However many other sweeps are deciding. */
const LEAST_AT_ONCE = 100;
/** A run that is capped lower still lists this many, so that its report shows what is to come. */
const LEAST_HELD = 10_000;

/** What one collector has made of one kind so far: the cases that wait, the decisions that are held, and the count of the rest. */
export class Docket {
  readonly backlog: Backlog;
  readonly doubts = new Doubts();
  readonly kept = new Map<string, Omit<KeptCount, 'policy'>>();
  readonly errors = new Set<unknown>();
  readonly #request: ScanRequest;
  readonly #isContested: boolean;
  #waiting: (readonly [Case, ...Case[]])[] = [];

  /** `isContested`: another collector may choose the same objects, so what is blocked or protected is held until both are done. */
  constructor(request: ScanRequest, isContested: boolean) {
    const { maxChanges } = request.settings.limits;
    // A write that is refused gives its turn to the next, so more are held than the cap.
    const most = maxChanges === 'disabled' || request.holdsAll ? Infinity : Math.max(2 * maxChanges, LEAST_HELD);
    this.backlog = new Backlog(request.onlyCounts && !isContested ? 0 : most, (objects) => request.onHeld?.(objects));
    this.#request = request;
    this.#isContested = isContested;
  }

  count(reason: string, objects = 1, rules?: string[]): void {
    getOrAdd(this.kept, rules ? `${reason} ${rules.join()}` : reason, () => ({ rules, reason, count: 0 })).count +=
      objects;
  }

  /** False where the object was only counted. */
  add(cases: readonly [Case, ...Case[]]): boolean {
    if (cases.length === 1 && this.#mayOnlyCount(cases[0]) && this.backlog.countIfOutOfReach(cases[0])) return false;
    this.#waiting.push(cases);
    this.#request.onHeld?.(1);
    return true;
  }

  async decideIfMany(): Promise<void> {
    if (this.#waiting.length >= CASES_AT_ONCE) await this.decideAll();
  }

  async decideAll(): Promise<void> {
    const waiting = this.#waiting;
    this.#waiting = [];
    const { places = new Allowance(CASES_AT_ONCE), onHeld } = this.#request;
    while (waiting.length > 0) {
      const batch = waiting.splice(0, Math.max(places.left, LEAST_AT_ONCE));
      places.take(batch.length);
      const decisions = await decideEach(batch).finally(() => places.giveBack(batch.length));
      onHeld?.(-batch.length);
      for (const decision of decisions) this.#record(decision);
    }
  }

  /** `abortAbove` is for what would really go, so until it is passed every object is decided. */
  #mayOnlyCount({ object }: Case): boolean {
    const { settings, pinnedUids, onlyCounts } = this.#request;
    const { abortAbove } = settings.limits;
    const isCountNeeded = onlyCounts || (abortAbove !== 'disabled' && this.backlog.candidates <= abortAbove);
    return !isCountNeeded && !this.#isContested && !pinnedUids?.has(object.uid);
  }

  #record(decision: Decision): void {
    const { isDetailed = false, pinnedUids, upcoming } = this.#request;
    const { collector, resource, uid, verdict, isProtected, isTrial, errors, cases } = decision;
    // An owner of a kind that nobody could foresee blocks what is beneath it, and that says enough.
    for (const error of errors) if (!(error instanceof Forbidden) || error.isForeseen) this.errors.add(error);
    if (verdict.decision === 'keep') this.count(leadOf(verdict).reason, 1, rulesBehind(decision));
    // The doubts about an object that was no litter to begin with were noted when it was proposed.
    if (cases[0] && cases[0].verdict.decision !== 'keep') {
      this.doubts.note(resource, decision, guardsOf(verdict));
      if (!isTrial) upcoming?.offer(collector, cases[0].object, verdict);
    }
    const bindsOthers = this.#isContested && (isProtected || verdict.decision === 'block');
    this.backlog.add(decision, isDetailed || bindsOthers || (isLitter(decision) && pinnedUids?.has(uid) === true));
  }
}

/** Starts them a few at a time but in one turn of the event loop, so that only those that wait for a read pile up. */
async function decideEach(batch: readonly Decision['cases'][]): Promise<Decision[]> {
  const decisions: Promise<Decision>[] = [];
  for (const cases of batch) {
    decisions.push(decide(cases, new Facts()));
    if (decisions.length % LEAST_AT_ONCE === 0) await new Promise((resolve) => process.nextTick(resolve));
  }
  return Promise.all(decisions);
}
