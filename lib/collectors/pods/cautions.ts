import { isLiteral, matchesAny } from '../../base/match.ts';
import type { Problem } from '../../base/problem.ts';
import type { PodSettings } from './settings.ts';

/** Kinds that people think of as owning pods, and the kind that stands between. */
const DIRECT_OWNERS: ReadonlyMap<string, string> = new Map([
  ['Deployment', 'ReplicaSet'],
  ['CronJob', 'Job'],
  ['Rollout', 'ReplicaSet'],
  ['DeploymentConfig', 'ReplicationController'],
  ['Revision', 'ReplicaSet'],
]);

const USUAL_OWNERS = ['ReplicaSet', 'DaemonSet', 'StatefulSet', 'Job', 'ReplicationController', 'None'];

const TERMINATION_REASONS = ['OOMKilled', 'Error', 'Completed', 'ContainerCannotRun', 'StartError'];

/** `kubectl get pods` prints these under STATUS, though they are in a container's state and never in `status.reason`. */
const CONTAINER_REASONS = [
  ...TERMINATION_REASONS,
  'ContainerStatusUnknown',
  'CrashLoopBackOff',
  'ImagePullBackOff',
  'ErrImagePull',
  'ErrImageNeverPull',
  'InvalidImageName',
  'CreateContainerConfigError',
  'CreateContainerError',
  'RunContainerError',
  'ContainerCreating',
  'PodInitializing',
];

/** Reasons that a pod has, for telling `*Error` (which takes one) from `OOM*` (which takes none). */
const POD_REASONS = ['Evicted', 'UnexpectedAdmissionError', 'TopologyAffinityError', 'DeadlineExceeded', 'OutOfcpu'];

/** Settings that are valid, but dangerous or sure to be misread. */
export function cautionPods({ dead, stuck, failing }: PodSettings): Problem[] {
  return [
    ...kindsOfNoPod('pods.dead.ownerKinds', dead.ownerKinds),
    ...dead.rules.flatMap(({ ownerKinds = [] }, at) => kindsOfNoPod(`pods.dead.rules[${at}].ownerKinds`, ownerKinds)),
    ...kindsOfNoPod('pods.stuck.ownerKinds', stuck.ownerKinds),
    ...kindsOfNoPod('pods.failing.ownerKinds', failing.ownerKinds),
    ...stuck.ownerKinds.filter((pattern) => matchesAny([pattern], 'StatefulSet')).map(forcesStatefulSets),
    ...dead.reasons.filter(isOnlyOfContainers).map((pattern) => ({
      message: `${pattern} in pods.dead.reasons matches no pod: it is a container's reason, and this list is matched against the pod's own status.reason`,
      hint: 'Choose such pods by phase, owner kind or label, in pods.dead.rules.',
    })),
    ...failing.reasons.filter(isNeverWaitedFor).map((reason) => ({
      message: `${reason} in pods.failing.reasons matches no pod: this list is matched against why a container waits, or why the pod is not scheduled`,
      hint: 'A container that keeps dying waits with CrashLoopBackOff. A pod that has ended is for pods.dead.',
    })),
  ];
}

function kindsOfNoPod(key: string, patterns: readonly string[]): Problem[] {
  return patterns.flatMap((pattern) => {
    if (USUAL_OWNERS.some((kind) => matchesAny([pattern], kind))) return [];
    const [indirect, direct] = [...DIRECT_OWNERS].find(([kind]) => isMeant(pattern, kind)) ?? [];
    const meant = direct ?? USUAL_OWNERS.find((kind) => isMeant(pattern, kind));
    if (!meant) return [];
    const why = indirect ? `the pods of a ${indirect} are owned by a ${meant}` : `the kind is spelt ${meant}`;
    return [{ message: `${pattern} in ${key} matches no pod: ${why}`, hint: `Write ${meant} in its place.` }];
  });
}

/** Also in the wrong case, or in the plural. */
function isMeant(pattern: string, kind: string): boolean {
  return [kind, `${kind}s`].some((form) => matchesAny([pattern.toLowerCase()], form.toLowerCase()));
}

function forcesStatefulSets(pattern: string): Problem {
  const what = isLiteral(pattern) ? pattern : `${pattern}, which matches StatefulSet,`;
  return {
    message: `${what} in pods.stuck.ownerKinds lets a StatefulSet's pod be forced while it may still run, so two pods could have one identity`,
    hint: 'Take it out. Such a pod is forced anyway once its node is deleted, or is not Ready and tainted out-of-service.',
  };
}

function isOnlyOfContainers(pattern: string): boolean {
  const takes = (reason: string): boolean => matchesAny([pattern], reason);
  return pattern.startsWith('Init:') || (CONTAINER_REASONS.some(takes) && !POD_REASONS.some(takes));
}

function isNeverWaitedFor(reason: string): boolean {
  return reason.startsWith('Init:') || [...TERMINATION_REASONS, ...POD_REASONS, 'Pending'].includes(reason);
}
