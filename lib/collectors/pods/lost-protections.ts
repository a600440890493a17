import type { DurationOrDisabled } from '../../base/duration.ts';
import { hasAll, matchesAny, mayHaveBoth, mayOverlap } from '../../base/match.ts';
import type { Problem } from '../../base/problem.ts';
import type { DeadSettings, PodSettings } from './settings.ts';

type DeadRule = DeadSettings['rules'][number];

/** The rules of `beneath` whose pods go sooner under `settings`, though nothing there names those pods. */
export function lostPodProtections({ dead: beneath }: PodSettings, { dead }: PodSettings): Problem[] {
  return beneath.rules.flatMap((rule, at) => {
    const { after, ...selector } = rule;
    if (!after || !goSooner(rule, after, beneath.rules.slice(0, at), dead)) return [];
    const keeps = after === 'disabled' ? 'keeps' : `waits ${after.toString()} for`;
    return [
      {
        message: `pods.dead.rules[${at}], which ${keeps} the pods of ${JSON.stringify(selector)}, no longer protects them`,
        hint: 'A list replaces the one beneath it. Repeat that rule in the new list, ahead of any that matches the same pods.',
      },
    ];
  });
}

/** `ahead` are the rules that came before this one already, and so take nothing more from it now. */
function goSooner(rule: DeadRule, kept: DurationOrDisabled, ahead: readonly DeadRule[], dead: DeadSettings): boolean {
  for (const other of dead.rules) {
    // A rule for those very pods, or for some of them, is the author's word on them.
    const isDeliberate = covers(rule, other) || ahead.some((earlier) => covers(earlier, other));
    if (!isDeliberate && overlap(rule, other) && isShorter(other.after ?? dead.after, kept)) return true;
    if (covers(other, rule)) return false;
  }
  return isShorter(dead.after, kept);
}

function isShorter(a: DurationOrDisabled, b: DurationOrDisabled): boolean {
  return a !== 'disabled' && (b === 'disabled' || a.ms < b.ms);
}

/** Whether `wide` surely matches every pod that `narrow` does. */
function covers(wide: DeadRule, narrow: DeadRule): boolean {
  const holds = (patterns = ['*'], others = ['*']): boolean => others.every((other) => matchesAny(patterns, other));
  return (
    holds(wide.namespaces, narrow.namespaces) &&
    holds(wide.ownerKinds, narrow.ownerKinds) &&
    (!wide.phase || wide.phase === narrow.phase) &&
    hasAll(wide.labels ?? {}, narrow.labels ?? {})
  );
}

/** Whether some pod may match both. */
function overlap(a: DeadRule, b: DeadRule): boolean {
  const meet = (these = ['*'], those = ['*']): boolean =>
    these.some((one) => those.some((other) => mayOverlap(one, other)));
  return (
    meet(a.namespaces, b.namespaces) &&
    meet(a.ownerKinds, b.ownerKinds) &&
    (!a.phase || !b.phase || a.phase === b.phase) &&
    mayHaveBoth(a.labels ?? {}, b.labels ?? {})
  );
}
