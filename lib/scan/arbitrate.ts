import type { JudgedObject } from '../collectors/scan.ts';
import type { Verdict } from '../collectors/verdict.ts';

const STRENGTH: Readonly<Record<Verdict['decision'], number>> = { keep: 0, change: 1, block: 2 };

/**
 * One verdict for each uid. Where collectors disagree, blocked wins, and then the first in their list. That one collector
 * has no use for an object does not protect it from another.
 */
export function arbitrate(objects: readonly JudgedObject[]): JudgedObject[] {
  const byUid = new Map<string, JudgedObject>();
  for (const object of objects) {
    const rival = byUid.get(object.uid);
    if (!rival || STRENGTH[object.verdict.decision] > STRENGTH[rival.verdict.decision]) byUid.set(object.uid, object);
  }
  return [...byUid.values()];
}
