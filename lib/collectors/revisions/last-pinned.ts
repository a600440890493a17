import { human, SECOND } from '../../base/duration.ts';
import { SERVING } from '../../kube/objects/knative.ts';
import type { Revision } from '../../kube/objects/knative.ts';
import { isTrue } from '../../kube/objects/meta.ts';
import { change, guarded, keep } from '../verdict.ts';
import { compareGenerations } from './family.ts';
import type { RevisionGuard, RevisionVerdict } from './reasons.ts';
import type { Retention } from './retention.ts';

type PinRetention = Retention['lastPinned'];

/** Knative's rule up to v0.17. It takes all of one Configuration's Revisions, since those in use fill the minimum too. */
export function judgeByLastPinned(
  revisions: readonly Revision[],
  limits: PinRetention,
  now: number,
): Map<Revision, RevisionVerdict> {
  const newestFirst = revisions.toSorted(
    (a, b) => b.metadata.creationTimestamp - a.metadata.creationTimestamp || compareGenerations(b, a),
  );
  const withinMinimum: RevisionGuard = {
    reason: 'WithinMinimum',
    message: `revisions.lastPinned.minimumGenerations retains the newest ${limits.minimumGenerations}`,
  };
  return new Map(
    newestFirst.map((revision, rank) => {
      const guards = [
        ...(rank < limits.minimumGenerations ? [withinMinimum] : []),
        ...ageGuards(revision, limits, now),
      ];
      return [revision, guarded(guards, judgePin(revision, limits, now))];
    }),
  );
}

/** An age equal to the delay is not protected. */
function ageGuards(
  { metadata: { creationTimestamp: created } }: Revision,
  { createDelay }: PinRetention,
  now: number,
): RevisionGuard[] {
  if (createDelay === 'disabled' || now - created >= createDelay.ms) return [];
  const message = `created ${human(now - created)} ago, and retained for ${createDelay.toString()}`;
  return [{ reason: 'RecentlyCreated', message, until: created + createDelay.ms }];
}

/** Its creation where it was never pinned. Undefined where the pin cannot be read. */
export function lastPinnedTime({ metadata }: Revision): number | undefined {
  const pin = metadata.annotations[SERVING.lastPinned];
  if (pin === undefined) return metadata.creationTimestamp;
  return /^[+-]?\d{1,18}$/.test(pin) ? Number(pin) * SECOND : undefined;
}

/** A pin exactly as old as the timeout is kept. */
function judgePin(revision: Revision, { timeout }: PinRetention, now: number): RevisionVerdict {
  if (timeout === 'disabled') return keep('Disabled', 'revisions.lastPinned.timeout is disabled');
  const pinned = lastPinnedTime(revision);
  if (pinned === undefined) return keep('UnreadableTime', `${SERVING.lastPinned} is not a number of seconds`);
  if (!(SERVING.lastPinned in revision.metadata.annotations)) {
    if (isTrue(revision.status.conditions, 'Ready')) return keep('NeverPinned', 'it is ready and was never pinned');
    return change('delete', 'StaleRevision', 'never pinned, and not ready', pinned);
  }

  const story = `last pinned ${human(now - pinned)} ago`;
  if (now - pinned > timeout.ms) return change('delete', 'StaleRevision', story, pinned, pinned + timeout.ms);
  return keep('RecentlyActive', `${story}, and retained for ${timeout.toString()}`, pinned + timeout.ms);
}
