import { human } from '../../base/duration.ts';
import { matchesAny } from '../../base/match.ts';
import { isTrue } from '../../kube/objects/meta.ts';
import type { Node } from '../../kube/objects/node.ts';
import { hasEnded } from '../../kube/objects/pod.ts';
import type { Pod } from '../../kube/objects/pod.ts';
import type { Change } from '../verdict.ts';
import { block, change, keep } from '../verdict.ts';
import type { PodReason, PodVerdict } from './reasons.ts';
import type { PodSettings } from './settings.ts';

type StuckSettings = PodSettings['stuck'];

export interface StuckFacts {
  now: number;
  /** Whether too many pods are stuck, in words. */
  outage: string | undefined;
  nodeIsDead: boolean;
}

const OUT_OF_SERVICE = 'node.kubernetes.io/out-of-service';
const POD_ENI = 'vpc.amazonaws.com/pod-eni';

export function judgeStuckPod(pod: Pod, deadline: number, settings: StuckSettings, facts: StuckFacts): PodVerdict {
  const { after } = settings;
  if (after === 'disabled') return keep('Disabled', 'pods.stuck.after is disabled');

  const story = `terminating, ${human(facts.now - deadline)} past its deadline`;
  if (!isOverdue(deadline, settings, facts.now)) {
    return keep('WithinGrace', `${story}; pods.stuck.after is ${after.toString()}`, deadline + after.ms);
  }

  const force = (why = ''): Change<PodReason> => change('forceDelete', 'StuckTerminating', story + why, deadline);
  if (hasEnded(pod) || pod.nodeName === undefined) return force();
  if (facts.nodeIsDead) return force(`; node ${pod.nodeName} is dead`);

  const hint = `Make sure that the machine is off, then run: kubectl taint node ${pod.nodeName} ${OUT_OF_SERVICE}=nodeshutdown:NoExecute`;
  const risk = riskOfRunningTwice(pod, settings);
  if (risk) return block(force(), 'MayStillRun', `${story}; node ${pod.nodeName} may still run it, and ${risk}`, hint);
  if (facts.outage)
    return block(force(), 'Outage', `${story}; node ${pod.nodeName} may still run it, and ${facts.outage}`, hint);
  return force();
}

/** A pod's deletionTimestamp is its deadline: the grace period is already in it. */
export function isOverdue(deadline: number | undefined, { after }: StuckSettings, now: number): boolean {
  return deadline !== undefined && after !== 'disabled' && now - deadline > after.ms;
}

/** Forcing tells controllers that the process has stopped. For these, being wrong about that loses data. */
function riskOfRunningTwice(pod: Pod, { ownerKinds }: StuckSettings): string | undefined {
  if (!matchesAny(ownerKinds, pod.ownerKind)) return `${pod.ownerKind} is not in pods.stuck.ownerKinds`;
  if (pod.hasVolumeClaim) return 'it has a PersistentVolumeClaim';
  if (POD_ENI in pod.metadata.annotations) return 'it has its own network interface';
  return undefined;
}

/** `stuck` counts the overdue pods without finalizers in the policy's whole scope. */
export function describeOutage(stuck: number, { outageAbove }: StuckSettings): string | undefined {
  if (outageAbove === 'disabled' || stuck <= outageAbove) return undefined;
  return `${stuck} pods are stuck, more than pods.stuck.outageAbove (${outageAbove})`;
}

/** `node` is undefined where the API server said that it does not exist. */
export function isDeadNode(node: Node | undefined): boolean {
  if (!node) return true;
  return !isTrue(node.status.conditions, 'Ready') && node.spec.taints.some(({ key }) => key === OUT_OF_SERVICE);
}
