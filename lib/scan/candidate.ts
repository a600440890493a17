import { compareText, groupBy, inTurns } from '../base/collections.ts';
import { COLLECTOR_NAMES } from '../collectors/index.ts';
import type { JudgedObject } from '../collectors/scan.ts';
import type { Block, Change } from '../collectors/verdict.ts';

/** An object that should be changed. Limits decide whether this run does so. */
export type Candidate = JudgedObject<Change>;

/** An object that a report lists: a candidate, or one that is blocked. */
export type Litter = JudgedObject<Change | Block>;

export function isCandidate(object: JudgedObject): object is Candidate {
  return object.verdict.decision === 'change';
}

export function isLitter(object: JudgedObject): object is Litter {
  return object.verdict.decision !== 'keep';
}

/**
 * In turns across collectors and, within each, across namespaces. The namespace with the oldest litter has the first turn,
 * so that a cap below their number still reaches each in time.
 */
export function inOrder(candidates: Iterable<Candidate>): Candidate[] {
  const byCollector = groupBy(candidates, ({ collector }) => collector);
  return inTurns(
    COLLECTOR_NAMES.map((name) => {
      const oldestFirst = (byCollector.get(name) ?? []).toSorted(byAge);
      return inTurns([...groupBy(oldestFirst, ({ namespace }) => namespace).values()]);
    }),
  );
}

export function byAge(a: Candidate, b: Candidate): number {
  return (
    a.verdict.since - b.verdict.since ||
    compareText(a.namespace ?? '', b.namespace ?? '') ||
    compareText(a.name, b.name)
  );
}
