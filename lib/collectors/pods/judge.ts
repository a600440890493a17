import { hasEnded } from '../../kube/objects/pod.ts';
import type { Pod } from '../../kube/objects/pod.ts';
import { judgeDeadPod } from './dead.ts';
import type { PodFacts } from './facts.ts';
import { judgeFailingPod } from './failing.ts';
import type { PodVerdict } from './reasons.ts';
import type { PodSettings } from './settings.ts';
import { judgeStuckPod } from './stuck.ts';

export function judgePod(pod: Pod, settings: PodSettings, facts: PodFacts): PodVerdict {
  const { deletionTimestamp } = pod.metadata;
  if (deletionTimestamp !== undefined) return judgeStuckPod(pod, deletionTimestamp, settings.stuck, facts);
  if (hasEnded(pod)) return judgeDeadPod(pod, settings.dead, facts);
  return judgeFailingPod(pod, settings.failing, facts.now);
}
