import { findCondition } from '../../kube/objects/meta.ts';
import type { Pod } from '../../kube/objects/pod.ts';

/** The kubelet says what ran short only in its message: the resource, the node's condition, or the pod's own limit. */
const SHORTAGES: readonly (readonly [string, RegExp])[] = [
  ['memory', /low on resource: \[?memory|MemoryPressure/],
  ['ephemeral-storage', /low on resource: \[?(ephemeral-storage|nodefs|imagefs)|DiskPressure/],
  ['inodes', /low on resource: \[?inodes/],
  ['pids', /low on resource: \[?pids|PIDPressure/],
  ['storage limit', /ephemeral (local )?storage|EmptyDir volume/],
];

/** Kubernetes's reasons are single words, but for `OutOf` and a resource's name. Others may write a sentence there. */
const CODE = /^([A-Za-z]{1,63}|OutOf[\w./-]{1,100})$/;

/** What ended a pod, in words that are the same for all pods that ended alike. */
export function causeOfEnd(pod: Pod): string | undefined {
  if (pod.reason === 'Evicted') {
    const shortage = SHORTAGES.find(([, sign]) => sign.test(pod.message ?? ''));
    return shortage ? `Evicted: ${shortage[0]}` : 'Evicted';
  }
  const disruption = findCondition(pod.conditions, 'DisruptionTarget');
  return firstCode(
    pod.reason,
    disruption?.status === 'True' ? disruption.reason : undefined,
    ...pod.exitReasons.filter((reason) => reason !== 'Completed'),
    pod.phase,
  );
}

export function firstCode(...reasons: readonly (string | undefined)[]): string | undefined {
  return reasons.find((reason) => reason !== undefined && CODE.test(reason));
}
