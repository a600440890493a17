import { getOrAdd } from '../base/collections.ts';
import { Shortlist } from '../base/turns.ts';
import type { CollectorName } from '../collectors/index.ts';
import type { Block, Change } from '../collectors/verdict.ts';
import type { ActionType } from '../contract/report.ts';
import { isCandidate, isLitter } from './decision.ts';
import type { Case, Decision } from './decision.ts';

type Line = 'candidate' | 'trial' | 'blocked';

/** Litter that is only counted, since it is too far back for this run. The protections may not have been asked about it. */
export interface Unlisted {
  collector: CollectorName;
  line: Line;
  action: ActionType;
  count: number;
}

/** The decisions on one kind. Of any number it holds only the first of each line, so that none can crowd out another's. */
export class Backlog {
  readonly #most: number;
  readonly #onHeld: (objects: number) => void;
  readonly #lines = new Map<Line, Shortlist<Decision<Change | Block>>>();
  readonly #pinned: Decision[] = [];
  readonly #unlisted = new Map<string, Unlisted>();
  #candidates = 0;

  /** `onHeld` is told by how many objects it has grown or shrunk. */
  constructor(most: number, onHeld: (objects: number) => void) {
    this.#most = most;
    this.#onHeld = onHeld;
  }

  /** How many candidates it has been given, held or not. */
  get candidates(): number {
    return this.#candidates;
  }

  /** Counts a proposal that would not be held even if no protection objected. False for one that might be. */
  countIfOutOfReach({ object, proposer: { collector }, verdict, isTrial }: Case): boolean {
    if (verdict.decision !== 'change') return false;
    const { namespace, name, uid } = object;
    const line = lineOf({ verdict, isTrial });
    if (this.#lines.get(line)?.hasPlaceFor({ collector, namespace, name, uid, verdict }) !== false) return false;
    this.#count(collector, line, verdict.action);
    return true;
  }

  /** One that `isPinned` is held whatever its place, and even if it stays. */
  add(decision: Decision, isPinned: boolean): void {
    if (isCandidate(decision) && !decision.isTrial) this.#candidates += 1;
    if (isPinned) this.#pinned.push(decision);
    else if (!isLitter(decision)) return;
    else
      getOrAdd(this.#lines, lineOf(decision), () => new Shortlist(this.#most, (each) => this.#drop(each))).add(
        decision,
      );
    this.#onHeld(1);
  }

  close(): { decisions: Decision[]; unlisted: Unlisted[] } {
    const listed = [...this.#lines.values()].flatMap((line) => line.all());
    this.#lines.clear();
    return { decisions: [...this.#pinned, ...listed], unlisted: [...this.#unlisted.values()] };
  }

  #drop(decision: Decision<Change | Block>): void {
    this.#count(decision.collector, lineOf(decision), decision.verdict.action);
    this.#onHeld(-1);
  }

  #count(collector: CollectorName, line: Line, action: ActionType): void {
    getOrAdd(this.#unlisted, `${line} ${action}`, () => ({ collector, line, action, count: 0 })).count += 1;
  }
}

function lineOf({ verdict, isTrial }: Pick<Decision, 'verdict' | 'isTrial'>): Line {
  if (verdict.decision === 'block') return 'blocked';
  return isTrial ? 'trial' : 'candidate';
}
