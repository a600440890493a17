import { getOrAdd } from '../base/collections.ts';
import { Shortlist } from '../base/turns.ts';
import type { CollectorName } from '../collectors/index.ts';
import type { Block, Change } from '../collectors/verdict.ts';
import type { ActionType } from '../contract/report.ts';
import { isLitter } from './decision.ts';
import type { Decision } from './decision.ts';

type Line = 'candidate' | 'trial' | 'blocked';

/** Litter that was decided on like any other, and then only counted, since it is too far back for this run. */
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

  /** `onHeld` is told by how many objects it has grown or shrunk. */
  constructor(most: number, onHeld: (objects: number) => void) {
    this.#most = most;
    this.#onHeld = onHeld;
  }

  /** One that `isPinned` is held whatever its place, and even if it stays. */
  add(decision: Decision, isPinned: boolean): void {
    if (isPinned) this.#pinned.push(decision);
    else if (!isLitter(decision)) return;
    else
      getOrAdd(this.#lines, lineOf(decision), () => new Shortlist(this.#most, (each) => this.#count(each))).add(
        decision,
      );
    this.#onHeld(1);
  }

  close(): { decisions: Decision[]; unlisted: Unlisted[] } {
    const listed = [...this.#lines.values()].flatMap((line) => line.all());
    return { decisions: [...this.#pinned, ...listed], unlisted: [...this.#unlisted.values()] };
  }

  #count(decision: Decision<Change | Block>): void {
    const [{ collector }, line, { action }] = [decision, lineOf(decision), decision.verdict];
    getOrAdd(this.#unlisted, `${line} ${action}`, () => ({ collector, line, action, count: 0 })).count += 1;
    this.#onHeld(-1);
  }
}

function lineOf({ verdict, isTrial }: Decision): Line {
  if (verdict.decision === 'block') return 'blocked';
  return isTrial ? 'trial' : 'candidate';
}
