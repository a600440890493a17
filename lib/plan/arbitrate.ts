import { eligibleAt } from '../collectors/verdict.ts';
import type { Decision } from './decision.ts';

/** One decision for each uid. */
export function arbitrate(decisions: readonly Decision[]): Decision[] {
  const byUid = new Map<string, Decision>();
  for (const decision of decisions) {
    const earlier = byUid.get(decision.uid);
    byUid.set(decision.uid, earlier ? strongest(earlier, decision) : decision);
  }
  return [...byUid.values()];
}

/**
 * Of two decisions on one object: a trial yields, then a protection wins, then a block, and then the earlier. Where neither
 * collector has a use for the object yet, the one that would take it first counts.
 */
export function strongest(earlier: Decision, later: Decision): Decision {
  const goesAt = ({ verdict }: Decision): number => eligibleAt(verdict) ?? Infinity;
  const lead = strengthOf(later) - strengthOf(earlier);
  const winner = lead > 0 || (lead === 0 && goesAt(later) < goesAt(earlier)) ? later : earlier;
  return {
    ...winner,
    errors: [...earlier.errors, ...later.errors],
    cases: [...earlier.cases, ...later.cases],
    standsUntil: Math.min(earlier.standsUntil, later.standsUntil),
  };
}

function strengthOf({ verdict, isProtected, isTrial }: Decision): number {
  const strength = isProtected ? 3 : { keep: 0, change: 1, block: 2 }[verdict.decision];
  return isTrial ? strength / 10 : strength;
}
