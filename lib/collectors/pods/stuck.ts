import { advice, bareCommand } from '../../base/advice.ts';
import type { Advice } from '../../base/advice.ts';
import { human } from '../../base/duration.ts';
import { matchesAny } from '../../base/match.ts';
import { STUCK_FINALIZER_HINT } from '../../cluster/finalizers.ts';
import { controllerOf, isTrue } from '../../kube/objects/meta.ts';
import type { Node } from '../../kube/objects/node.ts';
import { hasEnded } from '../../kube/objects/pod.ts';
import type { Pod } from '../../kube/objects/pod.ts';
import type { Change } from '../verdict.ts';
import { block, change, keep } from '../verdict.ts';
import type { PodFacts } from './facts.ts';
import type { PodReason, PodVerdict } from './reasons.ts';
import type { PodSettings } from './settings.ts';

type StuckSettings = PodSettings['stuck'];

const OUT_OF_SERVICE = 'node.kubernetes.io/out-of-service';
const POD_ENI = 'vpc.amazonaws.com/pod-eni';
const NETWORKS = 'k8s.v1.cni.cncf.io/networks';
/** Private to one pod, or read-only. Any other kind may be shared, including those that are yet to be invented. */
const PRIVATE_VOLUMES = new Set(['emptyDir', 'configMap', 'secret', 'projected', 'downwardAPI', 'image']);

export function judgeStuckPod(pod: Pod, deadline: number, settings: StuckSettings, facts: PodFacts): PodVerdict {
  const { after } = settings;
  if (after === 'disabled') return keep('Disabled', 'pods.stuck.after is disabled');

  const story = `terminating, ${human(facts.now - deadline)} past its deadline`;
  if (!isOverdue(deadline, settings, facts.now)) {
    return keep('WithinGrace', `${story}; pods.stuck.after is ${after.toString()}`, deadline + after.ms);
  }

  const force = (why = ''): Change<PodReason> =>
    change('forceDelete', 'StuckTerminating', story + why, deadline, deadline + after.ms);
  const { finalizers } = pod.metadata;
  if (pod.isForced && finalizers.length > 0)
    return block(
      force(),
      'StuckDeleting',
      `${story}; held by finalizers: ${finalizers.join(', ')}`,
      STUCK_FINALIZER_HINT,
    );
  if (!mayStillRun(pod)) return force();
  if (facts.nodeIsDead) return force(`; node ${pod.nodeName} is dead`);

  const doubt = `${story}; node ${pod.nodeName} may still run it`;
  const risk = riskOfRunningTwice(pod, settings) ?? facts.workloadRisk;
  if (risk) return block(force(), 'MayStillRun', `${doubt}, and ${risk}`, fencingHint(pod.nodeName));
  if (facts.outage) return block(force(), 'Outage', `${doubt}, and ${facts.outage}`, fencingHint(pod.nodeName));
  return force();
}

export function mayStillRun(pod: Pod): pod is Pod & { nodeName: string } {
  return !hasEnded(pod) && pod.nodeName !== undefined;
}

/** The safe way to release a pod. Neither this nor a message names the settings that would force it unchecked. */
function fencingHint(nodeName: string): Advice {
  // A dump can hold any text, and this is pasted into a shell.
  const node = /^[a-z0-9][a-z0-9.-]*$/.test(nodeName) ? nodeName : 'NODE';
  const taint = bareCommand(`kubectl taint node ${node} ${OUT_OF_SERVICE}=nodeshutdown:NoExecute`);
  return advice`If the node is up, find out why its kubelet cannot stop the pod. Otherwise make sure that the machine is off, then run: ${taint}`;
}

/** A pod's deletionTimestamp is its deadline: the grace period is already in it. */
export function isOverdue(deadline: number | undefined, { after }: StuckSettings, now: number): boolean {
  return deadline !== undefined && after !== 'disabled' && now - deadline > after.ms;
}

/** Forcing tells controllers that the process has stopped. For these, being wrong about that loses data. */
export function riskOfRunningTwice(pod: Pod, { ownerKinds }: StuckSettings): string | undefined {
  const { ownerKind, metadata } = pod;
  const [owner] = metadata.ownerReferences;
  if (owner && !controllerOf(metadata)) return `its owner, ${owner.kind} ${owner.name}, may start a second copy`;
  if (!matchesAny(ownerKinds, ownerKind))
    return `${owner ? `its ${ownerKind}` : 'whoever made it'} may start a second copy`;
  const shared = pod.volumeKinds.find((kind) => !PRIVATE_VOLUMES.has(kind));
  if (shared) return `a second copy could write to its ${shared} volume`;
  if (POD_ENI in metadata.annotations) return 'it has its own network interface';
  if (metadata.annotations[NETWORKS]?.trim()) return 'it has a further network of its own';
  if (pod.holdsDevice) return 'its device would be given to another pod';
  return undefined;
}

/** `stuck` counts the overdue pods that no finalizer blocks, in the collector's whole scope. */
export function describeOutage(stuck: number, { outageAbove }: StuckSettings): string | undefined {
  if (outageAbove === 'disabled' || stuck <= outageAbove) return undefined;
  return `${stuck} pods are stuck, which looks like an outage`;
}

/** `node` is undefined where the API server said that it does not exist. */
export function isDeadNode(node: Node | undefined): boolean {
  if (!node) return true;
  return !isTrue(node.status.conditions, 'Ready') && node.spec.taints.some(({ key }) => key === OUT_OF_SERVICE);
}
