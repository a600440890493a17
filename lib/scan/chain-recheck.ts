import { Cached } from '../base/cached.ts';
import { SECOND } from '../base/duration.ts';
import type { JudgedObject } from '../collectors/scan.ts';
import { isCandidate } from './candidate.ts';
import { underChain } from './guards.ts';
import type { Workloads } from './workloads.ts';

/** How long a keep mark put on a workload during a sweep can go unseen. */
const MAX_AGE_MS = 10 * SECOND;

/** Makes each candidate's write rest on its chain too. All chains are read again together, and only once they are stale. */
export function recheckChains(workloads: Workloads, objects: readonly JudgedObject[]): void {
  const owned = objects.filter(
    (object) => isCandidate(object) && !object.isTrial && workloads.chainOf(object).owners.length > 0,
  );
  const chains = new Cached(MAX_AGE_MS, () => workloads.readAgain(owned), workloads, workloads.oldestAt);
  for (const object of owned) {
    const own = object.recheck;
    object.recheck = {
      facts: [...(own?.facts ?? []), chains],
      judge: (before) => {
        const verdict = own ? own.judge(before) : before;
        return verdict && underChain({ ...object, verdict }, chains.value.chainOf(object));
      },
    };
  }
}
