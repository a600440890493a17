import { Cached } from '../base/cached.ts';
import { SECOND } from '../base/duration.ts';
import type { JudgedObject, Recheck } from '../collectors/scan.ts';
import { isCandidate } from './candidate.ts';
import type { Candidate } from './candidate.ts';
import { underChain } from './guards.ts';
import { ownerKindsOf } from './workloads.ts';
import type { Workloads } from './workloads.ts';

/** How long a keep mark put on a workload during a sweep can go unseen. */
const MAX_AGE_MS = 10 * SECOND;

/** Gives the recheck of a candidate's chain. It is made when the write is due, since most of a backlog never has one. */
export type ChainRecheck = (candidate: Candidate) => Recheck | undefined;

/** All chains are read again together, and only once they are stale. */
export function recheckChains(workloads: Workloads, objects: readonly JudgedObject[]): ChainRecheck {
  const hasChain = (object: JudgedObject): boolean =>
    ownerKindsOf(object.resource).length > 0 && workloads.chainOf(object).owners.length > 0;
  const owned = objects.filter((object) => isCandidate(object) && !object.isTrial && hasChain(object));
  const chains = new Cached(MAX_AGE_MS, () => workloads.readAgain(owned), workloads, workloads.oldestAt);
  return (candidate) =>
    hasChain(candidate)
      ? { facts: [chains], judge: () => underChain(candidate, chains.value.chainOf(candidate)) }
      : undefined;
}
