import { totalsOf, type Action, type Totals } from '../contract/report.ts';
import { formatCount, plural } from './counts.ts';

/** An outcome as people are told it. A trial is `planned` in a report, but no apply will make it, so it stands apart. */
export const FATES = ['planned', 'applied', 'trial', 'gone', 'changed', 'deferred', 'blocked', 'failed'] as const;
export type Fate = (typeof FATES)[number];
export type Counts = Record<Fate, number>;

export const TRIAL_MEANING = 'No apply makes a change that is on trial: its collector or rule is in plan mode.';

export function fateOf({ outcome, trial }: Action): Fate {
  return trial && outcome === 'planned' ? 'trial' : outcome;
}

/** The fate, and for a trial that is blocked, both. */
export function describeFate(action: Action): string {
  return action.trial && action.outcome !== 'planned' ? `${action.outcome} (trial)` : fateOf(action);
}

/** `totals` also counts the actions that a report leaves out. */
export function countsOf(actions: readonly Action[], totals: Totals = totalsOf(actions)): Counts {
  const trial = actions.filter((action) => fateOf(action) === 'trial').length;
  return { ...totals, planned: totals.planned - trial, trial };
}

export function wordsFor(fate: Fate): string {
  return fate === 'trial' ? 'on trial' : fate;
}

export function describeCounts(counts: Counts): string {
  const fates = FATES.filter((fate) => counts[fate] > 0);
  return fates.map((fate) => `${formatCount(counts[fate])} ${wordsFor(fate)}`).join(', ');
}

/** A forced delete that an apply would make, made, or may have made. */
export function isForced(action: Action): boolean {
  const fate = fateOf(action);
  return action.action === 'forceDelete' && (fate === 'planned' || fate === 'applied' || action.unconfirmed === true);
}

export function countForced(actions: readonly Action[]): number {
  return actions.filter(isForced).length;
}

/** For a prompt: "600 changes (1 forced delete, 598 cannot be undone)". */
export function describeChanges(changes: readonly Action[]): string {
  const forced = countForced(changes);
  const [lost, partly] = (['none', 'partial'] as const).map(
    (level) => changes.filter(({ undo }) => undo === level).length,
  );
  const notes = [
    forced > 0 && plural(forced, 'forced delete'),
    lost && `${formatCount(lost)} cannot be undone`,
    partly && `${formatCount(partly)} can be undone only in part`,
  ].filter(Boolean);
  return plural(changes.length, 'change') + (notes.length > 0 ? ` (${notes.join(', ')})` : '');
}

/** No pod is ever restored, so a list of nothing else has no need to say so. */
export function showsUndo(actions: readonly Action[]): boolean {
  return actions.some(({ kind, undo }) => undo !== undefined && kind !== 'Pod');
}
