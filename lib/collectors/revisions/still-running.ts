import { advice, command } from '../../base/advice.ts';
import { DAY, human } from '../../base/duration.ts';
import { shellWords } from '../../base/text.ts';
import { SERVING } from '../../kube/objects/knative.ts';
import type { Revision } from '../../kube/objects/knative.ts';
import { block } from '../verdict.ts';
import type { Change } from '../verdict.ts';
import { amountOf } from './annotations.ts';
import type { RetentionExtension } from './annotations.ts';
import type { RevisionGuard, RevisionReason, RevisionVerdict } from './reasons.ts';
import type { Floor } from './retention.ts';

/** Pods that outlast a Revision's traffic by this much will not stop by themselves. */
const LONGEST_WIND_DOWN = DAY;

/**
 * Blocks a Revision that its autoscaler alone has kept for too long. `wanted` is its verdict were it not `running`, and
 * has its last activity as `since`.
 */
export function blockIfStillRunning(
  { metadata }: Revision,
  running: RevisionGuard,
  wanted: Change<RevisionReason>,
  retained: { floor: Floor; extensions: readonly RetentionExtension[] },
  now: number,
): RevisionVerdict | undefined {
  const lastActive = wanted.since;
  if (now - lastActive <= LONGEST_WIND_DOWN || running.until !== undefined) return undefined;

  const span = (raises: keyof Floor): number =>
    Math.max(
      retained.floor[raises].amount,
      ...retained.extensions.filter((extension) => extension.raises === raises).map(({ value }) => amountOf(value)),
    );
  const lapses = [metadata.creationTimestamp + span('sinceCreated'), lastActive + span('sinceActive')];
  // A duration that is still running was overridden, as the maximum does.
  const since = Math.max(lastActive + LONGEST_WIND_DOWN, ...lapses.filter((lapse) => lapse <= now));

  const { namespace = '', name } = metadata;
  return block(
    { ...wanted, since },
    'StillRunning',
    `last active ${human(now - lastActive)} ago and past its retention, but ${running.message}`,
    advice`No Route sends it traffic. See what keeps it running: ${command(`kubectl ${shellWords('-n', namespace, 'describe', 'podautoscaler', name)}`)}. If it is needed, annotate the Revision ${SERVING.noGc}: "true". If not, delete it by hand.`,
    since,
  );
}
