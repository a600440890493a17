import type { Pod } from '../../kube/objects/pod.ts';
import { unlessFinalized } from '../finalizers.ts';
import { judgeDeadPod } from './dead.ts';
import type { PodVerdict } from './reasons.ts';
import type { PodSettings } from './settings.ts';
import { judgeStuckPod } from './stuck.ts';
import type { StuckFacts } from './stuck.ts';

export function judgePod(pod: Pod, settings: PodSettings, facts: StuckFacts): PodVerdict {
  const { deletionTimestamp, finalizers } = pod.metadata;
  const verdict =
    deletionTimestamp === undefined
      ? judgeDeadPod(pod, settings.dead, facts.now)
      : judgeStuckPod(pod, deletionTimestamp, settings.stuck, facts);
  return unlessFinalized(verdict, finalizers);
}
