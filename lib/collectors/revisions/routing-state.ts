import { human } from '../../base/duration.ts';
import type { DurationOrDisabled } from '../../base/duration.ts';
import { timeSchema } from '../../kube/objects/fields.ts';
import { SERVING } from '../../kube/objects/knative.ts';
import type { Revision } from '../../kube/objects/knative.ts';
import { change, keep, keptBy } from '../verdict.ts';
import { oldestFirst } from './family.ts';
import type { RevisionGuard, RevisionReason, RevisionVerdict } from './reasons.ts';
import type { Retention } from './retention.ts';

/** Knative's rule since v0.18. Gives a verdict on each of `idle`: one Configuration's Revisions that are not in use. */
export function judgeByRoutingState(
  idle: readonly Revision[],
  retention: Retention,
  now: number,
): Map<Revision, RevisionVerdict> {
  const dated = oldestFirst(idle, lastActiveTime);
  // This stays the verdict of those that have no date.
  const undated = keep('UnreadableTime', `${SERVING.routingStateModified} is not an RFC 3339 time`);
  const verdicts = new Map<Revision, RevisionVerdict>(idle.map((revision) => [revision, undated]));

  const { minNonActiveRevisions: min, maxNonActiveRevisions: max } = retention;
  const withinMinimum: RevisionGuard = {
    reason: 'WithinMinimum',
    message: `revisions.minNonActiveRevisions retains ${min} that are not in use`,
  };
  const survivors: typeof dated = [];
  let left = dated.length;
  for (const [rank, entry] of dated.entries()) {
    const { revision, lastActive } = entry;
    const young = ageGuards(revision, lastActive, retention, now);
    // Ageing will not free one of the newest: the older ones go first, and leave it in the minimum.
    const fillsMinimum = left <= min || (young.length > 0 && rank >= dated.length - min);
    const kept = keptBy([...(fillsMinimum ? [withinMinimum] : []), ...young]);
    const story = `last active ${human(now - lastActive)} ago`;
    const staleAt = staleSince(revision, lastActive, retention);
    verdicts.set(revision, kept ?? change('delete', 'StaleRevision', story, lastActive, staleAt));
    if (kept) survivors.push(entry);
    else left -= 1;
  }

  // As in Knative, the maximum overrides both durations.
  const excess = max === 'disabled' ? [] : survivors.slice(0, Math.max(survivors.length - max, 0));
  for (const { revision, lastActive } of excess) {
    const message = `last active ${human(now - lastActive)} ago; revisions.maxNonActiveRevisions retains only ${max}`;
    verdicts.set(revision, change('delete', 'OverMaximum', message, lastActive));
  }
  return verdicts;
}

/** Undefined where the annotation is there and cannot be read. Knative would fall back to an older time. */
export function lastActiveTime({ metadata }: Revision): number | undefined {
  const stamp = metadata.annotations[SERVING.routingStateModified];
  return stamp === undefined ? metadata.creationTimestamp : timeSchema.safeParse(stamp).data;
}

function staleSince({ metadata }: Revision, lastActive: number, retention: Retention): number {
  const span = (limit: DurationOrDisabled): number => (limit === 'disabled' ? 0 : limit.ms);
  return Math.max(
    metadata.creationTimestamp + span(retention.retainSinceCreateTime),
    lastActive + span(retention.retainSinceLastActiveTime),
  );
}

/** A Revision is stale once every enabled duration is reached. Equal is stale. */
function ageGuards({ metadata }: Revision, lastActive: number, retention: Retention, now: number): RevisionGuard[] {
  const { retainSinceCreateTime, retainSinceLastActiveTime } = retention;
  if (retainSinceCreateTime === 'disabled' && retainSinceLastActiveTime === 'disabled') {
    return [{ reason: 'Disabled', message: 'both retention durations are disabled, so nothing is stale' }];
  }
  const within = (reason: RevisionReason, what: string, since: number, limit: DurationOrDisabled): RevisionGuard[] =>
    limit !== 'disabled' && now - since < limit.ms
      ? [
          {
            reason,
            message: `${what} ${human(now - since)} ago, and retained for ${limit.toString()}`,
            until: since + limit.ms,
          },
        ]
      : [];
  return [
    ...within('RecentlyCreated', 'created', metadata.creationTimestamp, retainSinceCreateTime),
    ...within('RecentlyActive', 'last active', lastActive, retainSinceLastActiveTime),
  ];
}
