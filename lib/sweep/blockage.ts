import { compareText, groupBy, inTurns } from '../base/collections.ts';
import { shorten } from '../base/text.ts';
import { sumTotals } from '../contract/report.ts';
import type { Action, ClusterStatus } from '../contract/report.ts';
import type { BlockedObject, Findings } from '../contract/status.ts';
import type { ActionList } from './action-list.ts';
import type { ClusterSweep } from './target.ts';

/** They are stored in a status and logged on every run. */
const MOST_NAMED = 10;
const LONGEST_MESSAGE = 300;

/** `now` is the API server's. */
export function blockageOf(
  { settings, mode, isNarrowed }: ClusterSweep,
  { actions, totals, blockedSince, hasDeferredEviction, hasUnlisted }: ActionList,
  status: ClusterStatus,
  now: number,
): NonNullable<Findings['blocked']> {
  const { blockedFor } = settings.alerts;
  const blocked = actions.filter(({ outcome }) => outcome === 'blocked');
  const overdue = blocked.filter(
    ({ uid }) => blockedFor !== 'disabled' && now - (blockedSince.get(uid) ?? Infinity) >= blockedFor.ms,
  );
  // In a cluster that applies, only a freeze leaves a change planned that is not on trial.
  const hasFrozenEviction =
    mode === 'apply' &&
    actions.some(({ action, outcome, trial }) => action === 'evict' && outcome === 'planned' && !trial);
  return {
    count: sumTotals([...totals.values()]).blocked,
    overdue: overdue.length,
    blockedFor: blockedFor.toString(),
    objects: sampleOf(overdue.length > 0 ? overdue : blocked),
    // Only the attempt shows whether a disruption budget still refuses an eviction.
    isWhole: status === 'ok' && !isNarrowed && !hasDeferredEviction && !hasFrozenEviction && !hasUnlisted,
  };
}

/** The oldest, with the reasons taking turns, so that a thousand finalizers do not hide one database pod. */
function sampleOf(blocked: readonly Action[]): BlockedObject[] {
  const oldestFirst = blocked.toSorted((a, b) => compareText(a.since ?? '', b.since ?? ''));
  return inTurns([...groupBy(oldestFirst, ({ reason }) => reason).values()])
    .slice(0, MOST_NAMED)
    .map(({ policy, kind, namespace, name, reason, message, detail, since, hint, commands }) => {
      const why = detail ? `${message} (${detail})` : message;
      return { policy, kind, namespace, name, reason, message: shorten(why, LONGEST_MESSAGE), since, hint, commands };
    });
}
