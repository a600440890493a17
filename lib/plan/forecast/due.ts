import type { ClusterReader } from '../../kube/reader.ts';
import { arbitrate } from '../arbitrate.ts';
import { isCandidate } from '../decision.ts';
import type { Candidate } from '../decision.ts';
import type { ScanRequest } from '../request.ts';
import { scanCluster } from '../scan-cluster.ts';
import { keyOf } from './upcoming.ts';
import type { Waiting } from './upcoming.ts';

/** An object that stays for now, with the verdict that it will get. */
export interface Due {
  object: Candidate;
  /** It does not go before this. */
  at: number;
}

/**
 * Which of the waiting objects will really go, in their order. A guard hides what lies behind it, such as a finalizer, a
 * workload's keep mark or a trial, so they are judged again as if it were `now`.
 */
export async function findDue(
  reader: ClusterReader,
  waiting: readonly Waiting[],
  request: Pick<ScanRequest, 'settings' | 'collectors' | 'namespaces'> & { now: number },
): Promise<{ due: Due[]; errors: unknown[] }> {
  const { decisions, errors } = await scanCluster(reader, {
    ...request,
    collectors: request.collectors.filter((name) => waiting.some(({ collector }) => collector === name)),
    onlyUids: new Set(waiting.map(({ uid }) => uid)),
  });
  const going = new Map(arbitrate(decisions).map((decision) => [keyOf(decision), decision]));
  const due = waiting.flatMap((each) => {
    const object = going.get(keyOf(each));
    if (!object || !isCandidate(object) || object.isTrial) return [];
    // Where a collector reads more only of what is due, the second verdict knows of a later time.
    return { object, at: Math.max(each.at, object.verdict.since) };
  });
  return { due, errors };
}
