import type { JudgedObject } from '../collectors/scan.ts';
import type { Verdict } from '../collectors/verdict.ts';
import { eligibleAt } from './forecast/forecast.ts';

const STRENGTH: Readonly<Record<Verdict['decision'], number>> = { keep: 0, change: 1, block: 2 };

/**
 * One verdict for each uid. Where collectors disagree, a trial yields, then blocked wins, and then the first in their list. That one collector
 * has no use for an object does not protect it from another, so where all keep it, the one that would take it first counts.
 */
export function arbitrate(objects: readonly JudgedObject[]): JudgedObject[] {
  const byUid = new Map<string, JudgedObject>();
  for (const object of objects) {
    const rival = byUid.get(object.uid);
    if (!rival || beats(object, rival)) byUid.set(object.uid, object);
  }
  return [...byUid.values()];
}

function beats(a: JudgedObject, b: JudgedObject): boolean {
  const goesAt = ({ verdict }: JudgedObject): number => eligibleAt(verdict) ?? Infinity;
  return strengthOf(a) === strengthOf(b) ? goesAt(a) < goesAt(b) : strengthOf(a) > strengthOf(b);
}

function strengthOf({ verdict, isTrial }: JudgedObject): number {
  return STRENGTH[verdict.decision] / (isTrial ? 10 : 1);
}
