import { compareText, groupBy, inTurns } from '../base/collections.ts';
import type { Action, ClusterReport } from '../contract/report.ts';
import type { BlockedObject, Findings } from '../contract/status.ts';
import type { ClusterSweep } from './target.ts';

/** They are stored in a status and logged on every run. */
const MOST_NAMED = 10;
const LONGEST_MESSAGE = 300;

/** `report` must still list all that is blocked, as it does until the run cuts it. `now` is the API server's. */
export function blockageOf(
  { settings, isNarrowed }: ClusterSweep,
  { actions, status }: ClusterReport,
  now: number,
): NonNullable<Findings['blocked']> {
  const { blockedFor } = settings.alerts;
  const blocked = actions.filter(({ outcome }) => outcome === 'blocked');
  const overdue = blocked.filter(
    ({ since = '' }) => blockedFor !== 'disabled' && now - Date.parse(since) >= blockedFor.ms,
  );
  // Only the attempt shows whether a disruption budget still refuses an eviction.
  const hasUntried = actions.some(({ action, outcome }) => action === 'evict' && outcome === 'deferred');
  return {
    count: blocked.length,
    overdue: overdue.length,
    blockedFor: blockedFor.toString(),
    objects: sampleOf(overdue.length > 0 ? overdue : blocked),
    isWhole: status === 'ok' && !isNarrowed && !hasUntried,
  };
}

/** The oldest, with the reasons taking turns, so that a thousand finalizers do not hide one database pod. */
function sampleOf(blocked: readonly Action[]): BlockedObject[] {
  const oldestFirst = blocked.toSorted((a, b) => compareText(a.since ?? '', b.since ?? ''));
  return inTurns([...groupBy(oldestFirst, ({ reason }) => reason).values()])
    .slice(0, MOST_NAMED)
    .map(({ policy, kind, namespace, name, reason, message, detail, since, hint }) => {
      const why = detail ? `${message} (${detail})` : message;
      const short = why.length > LONGEST_MESSAGE ? `${why.slice(0, LONGEST_MESSAGE)}…` : why;
      return { policy, kind, namespace, name, reason, message: short, since, hint };
    });
}
