import { hasEnded } from '../../kube/objects/pod.ts';
import type { Pod } from '../../kube/objects/pod.ts';
import { STATEFUL_SETS } from '../../kube/objects/resources.ts';
import { unlessFinalized } from '../finalizers.ts';
import { keep } from '../verdict.ts';
import { judgeDeadPod } from './dead.ts';
import { judgeFailingPod } from './failing.ts';
import type { PodVerdict } from './reasons.ts';
import type { PodSettings } from './settings.ts';
import { judgeStuckPod } from './stuck.ts';
import type { Facts } from './stuck.ts';

const JOB_TRACKING = 'batch.kubernetes.io/job-tracking';
const JOB_HINT = 'Its Job is still waiting for it. Mend the Job, or give it an activeDeadlineSeconds so that it ends.';

export function judgePod(pod: Pod, settings: PodSettings, facts: Facts): PodVerdict {
  const { deletionTimestamp, finalizers } = pod.metadata;
  if (deletionTimestamp !== undefined)
    return unlessFinalized(judgeStuckPod(pod, deletionTimestamp, settings.stuck, facts), finalizers);

  const own = hasEnded(pod)
    ? judgeDeadPod(pod, settings.dead, facts.now)
    : judgeFailingPod(pod, settings.failing, facts.now);
  const verdict = unlessFinalized(unlessStatefulSetNeedsIt(own, pod, facts), finalizers);
  // Every pod that a Job waits for has this finalizer, so there is no broken controller to look for.
  const isAwaited = verdict.decision === 'block' && !hasEnded(pod) && finalizers.includes(JOB_TRACKING);
  return isAwaited ? { ...verdict, hint: JOB_HINT } : verdict;
}

/** A scale-down finds the claims to delete through their pod. While the pod is missing, it leaves them for good. */
function unlessStatefulSetNeedsIt(verdict: PodVerdict, pod: Pod, { workload }: Facts): PodVerdict {
  if (verdict.decision === 'keep' || pod.ownerKind !== STATEFUL_SETS.kind) return verdict;
  if (workload === 'unreadable') return keep('Unreadable', 'its StatefulSet could not be read, and may need it');
  if (workload !== 'deletesClaims') return verdict;
  return keep(
    'LeftToStatefulSet',
    'its StatefulSet has whenScaled: Delete, and a scale-down without the pod would leak its claims',
  );
}
