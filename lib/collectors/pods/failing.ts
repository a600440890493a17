import { human } from '../../base/duration.ts';
import { matchesAny } from '../../base/match.ts';
import { findCondition } from '../../kube/objects/meta.ts';
import type { Pod } from '../../kube/objects/pod.ts';
import { change, keep } from '../verdict.ts';
import { firstCode } from './cause.ts';
import type { PodVerdict } from './reasons.ts';
import type { PodSettings } from './settings.ts';

type FailingSettings = PodSettings['failing'];

/** Whether pods of this owner kind can be taken as failing. The others need not be read whole. */
export function looksAt({ after, ownerKinds }: FailingSettings, ownerKind: string): boolean {
  return after !== 'disabled' && matchesAny(ownerKinds, ownerKind);
}

/** For a pod that has neither ended nor been deleted. */
export function judgeFailingPod(pod: Pod, settings: FailingSettings, now: number): PodVerdict {
  const { after, reasons, ownerKinds } = settings;
  const phase = `its phase is ${pod.phase ?? 'not set'}`;
  if (after === 'disabled') return keep('NotEnded', phase);

  const ready = findCondition(pod.conditions, 'Ready');
  if (ready?.status === 'True') return keep('NotEnded', `${phase}, and it is Ready`);
  const trouble = troublesOf(pod).find((reason) => matchesAny(reasons, reason));
  if (!trouble) return keep('NotEnded', `${phase}, and nothing in pods.failing.reasons holds it up`);
  if (!matchesAny(ownerKinds, pod.ownerKind))
    return keep('NotEnded', `it is in ${trouble}, but pods.failing does not cover the owner kind ${pod.ownerKind}`);

  const since = Math.max(ready?.lastTransitionTime ?? 0, pod.metadata.creationTimestamp);
  const story = `${trouble}, and not Ready for ${human(now - since)}`;
  if (now - since <= after.ms)
    return keep('RecentlyFailing', `${story}; pods.failing.after is ${after.toString()}`, since + after.ms);
  return change('evict', 'Failing', story, since, since + after.ms, firstCode(trouble));
}

/** Why it has no node, or else why its containers wait. */
function troublesOf({ nodeName, conditions, waitingReasons }: Pod): readonly string[] {
  const scheduled = findCondition(conditions, 'PodScheduled');
  return nodeName === undefined && scheduled?.status === 'False' && scheduled.reason
    ? [scheduled.reason]
    : waitingReasons;
}
