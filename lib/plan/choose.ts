import { Failure } from '../base/errors.ts';
import { inOrder } from '../base/turns.ts';
import { COLLECTOR_NAMES } from '../collectors/index.ts';
import type { Block, Change } from '../collectors/verdict.ts';
import type { Limits } from '../config/schema.ts';
import type { Action } from '../contract/report.ts';
import { UNDO_LEVELS } from '../contract/undo.ts';
import type { Result } from './actions.ts';
import { arbitrate } from './arbitrate.ts';
import type { Unlisted } from './backlog.ts';
import { isCandidate, isLitter } from './decision.ts';
import type { Candidate, Decision } from './decision.ts';
import type { ScanResult } from './scan-cluster.ts';

export interface Choice {
  /** What may be changed, in order. The first `cap` are the plan. */
  queue: Candidate[];
  cap: number;
  /** The litter that this run leaves, whatever the cap. */
  held: [Decision<Change | Block>, Result][];
  /** The same for what was only counted. */
  unlisted: [Unlisted, Result][];
  errors: Failure[];
}

const ABORT_HINT = 'Look at the plan. If it is right, raise limits.abortAbove, or narrow one run to some namespaces.';

export const OVER_CAP: Result = { outcome: 'deferred', detail: 'over limits.maxChanges' };
export const PLANNED: Result = { outcome: 'planned' };
const BLOCKED: Result = { outcome: 'blocked' };
const ABORTED: Result = { outcome: 'blocked', detail: 'over limits.abortAbove', hint: ABORT_HINT };
const NOT_SHOWN: Result = { outcome: 'deferred', detail: 'not in the plan that was shown' };
const LESS_UNDO: Result = {
  outcome: 'deferred',
  detail: 'less of it could be undone than the plan said; check --store',
};

/**
 * Chooses what one run changes. A plan and an apply both come through here, so they choose alike.
 * With `approved`, only what a person was shown is chosen.
 */
export function choose(
  { decisions, unlisted }: Pick<ScanResult, 'decisions' | 'unlisted'>,
  limits: Limits,
  approved?: readonly Action[],
): Choice {
  const { abortAbove } = limits;
  const byCollector = COLLECTOR_NAMES.flatMap((name) => decisions.filter(({ collector }) => collector === name));
  const litter = arbitrate(byCollector)
    .filter(isLitter)
    .toSorted((a, b) => COLLECTOR_NAMES.indexOf(a.collector) - COLLECTOR_NAMES.indexOf(b.collector));
  const candidates = inOrder(litter.filter(isCandidate).filter(({ isTrial }) => !isTrial));
  const trials = inOrder(litter.filter(isCandidate).filter(({ isTrial }) => isTrial));
  const total = unlisted.reduce((sum, { line, count }) => sum + (line === 'candidate' ? count : 0), candidates.length);
  const aborts = abortAbove !== 'disabled' && total > abortAbove;
  const results = { candidate: aborts ? ABORTED : OVER_CAP, trial: PLANNED, blocked: BLOCKED };
  const choice: Choice = {
    queue: [],
    cap: capOf(limits),
    held: litter.filter(({ verdict }) => verdict.decision === 'block').map((blocked) => [blocked, BLOCKED]),
    unlisted: unlisted.map((each) => [each, results[each.line]]),
    errors: [],
  };
  for (const trial of trials) choice.held.push([trial, PLANNED]);

  if (aborts) {
    const message = `${total} candidates are more than limits.abortAbove (${abortAbove}), so all are blocked`;
    for (const candidate of candidates) choice.held.push([candidate, ABORTED]);
    return { ...choice, errors: [new Failure(message, { hint: ABORT_HINT })] };
  }

  const shown = approved && new Map(approved.map((action) => [action.uid, action]));
  for (const candidate of candidates) {
    const agreed = shown?.get(candidate.uid);
    const allowed = shown ? noWiderThan(agreed, candidate) : candidate;
    if (!allowed) choice.held.push([candidate, NOT_SHOWN]);
    else if (undoesLess(candidate, agreed)) choice.held.push([candidate, LESS_UNDO]);
    else choice.queue.push(allowed);
  }
  return choice;
}

export function capOf({ maxChanges }: Limits): number {
  return maxChanges === 'disabled' ? Infinity : maxChanges;
}

/** Whoever agreed to a deletion that could be undone did not agree to one that cannot. */
function undoesLess({ undo }: Candidate, agreed: Action | undefined): boolean {
  return UNDO_LEVELS.indexOf(undo?.level ?? 'none') > UNDO_LEVELS.indexOf(agreed?.undo ?? 'none');
}

/** As much of a change as was shown. */
function noWiderThan(shown: Action | undefined, candidate: Candidate): Candidate | undefined {
  const { verdict } = candidate;
  if (shown?.action !== verdict.action) return undefined;
  const conditions = verdict.conditions?.filter((type) => shown.conditions?.includes(type));
  if (conditions?.length === verdict.conditions?.length) return candidate;
  return conditions?.length ? { ...candidate, verdict: { ...verdict, conditions, message: shown.message } } : undefined;
}
