import type { DurationOrDisabled } from '../../base/duration.ts';
import { hasAll, isLiteral, matchesAny, mayHaveBoth, mayOverlap } from '../../base/match.ts';
import type { Problem } from '../../base/problem.ts';
import type { PodSettings } from './settings.ts';

type DeadSettings = PodSettings['dead'];
type Rule = DeadSettings['rules'][number];

export function advisePods({ dead }: PodSettings, selectsNothing: (patterns: readonly string[]) => boolean): string[] {
  const catchAll = dead.rules.findIndex(
    ({ namespaces, labels = {}, phase, ownerKinds }) =>
      !namespaces && !phase && !ownerKinds && Object.keys(labels).length === 0,
  );
  const matchesByDefault =
    catchAll < 0 &&
    dead.after !== 'disabled' &&
    (dead.reasons.length > 0 || dead.disrupted || dead.ownerKinds.length > 0);
  return [
    !matchesByDefault &&
      dead.rules.every(({ after = dead.after }) => after === 'disabled') &&
      'nothing in pods.dead can collect a pod',
    ...dead.rules.map(({ namespaces, ownerKinds }, at) => {
      if (catchAll >= 0 && at > catchAll)
        return `pods.dead.rules[${at}] is never reached: rules[${catchAll}] matches every ended pod`;
      const isEmpty = (namespaces !== undefined && selectsNothing(namespaces)) || ownerKinds?.length === 0;
      return isEmpty && `pods.dead.rules[${at}] can match no pod in the policy's scope`;
    }),
  ].filter((finding) => finding !== false);
}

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

/** The rules of `beneath` whose pods go sooner under `settings`, though nothing there names those pods. */
export function lostPodProtections({ dead: beneath }: PodSettings, { dead }: PodSettings): Problem[] {
  return beneath.rules.flatMap((rule, at) => {
    const { after, ...selector } = rule;
    if (!after || !goSooner(rule, after, beneath.rules.slice(0, at), dead)) return [];
    const keeps = after === 'disabled' ? 'keeps' : `waits ${after.toString()} for`;
    return [
      {
        message: `pods.dead.rules[${at}], which ${keeps} the pods of ${JSON.stringify(selector)}, no longer protects them`,
        hint: 'A list replaces the one beneath it. Repeat that rule in the new list, ahead of any that matches the same pods.',
      },
    ];
  });
}

/** `ahead` are the rules that came before this one already, and so take nothing more from it now. */
function goSooner(rule: Rule, kept: DurationOrDisabled, ahead: readonly Rule[], dead: DeadSettings): boolean {
  for (const other of dead.rules) {
    // A rule for those very pods, or for some of them, is the author's word on them.
    const isDeliberate = covers(rule, other) || ahead.some((earlier) => covers(earlier, other));
    if (!isDeliberate && overlap(rule, other) && isShorter(other.after ?? dead.after, kept)) return true;
    if (covers(other, rule)) return false;
  }
  return isShorter(dead.after, kept);
}

function isShorter(a: DurationOrDisabled, b: DurationOrDisabled): boolean {
  return a !== 'disabled' && (b === 'disabled' || a.ms < b.ms);
}

/** Whether `wide` surely matches every pod that `narrow` does. */
function covers(wide: Rule, narrow: Rule): boolean {
  const holds = (patterns = ['*'], others = ['*']): boolean => others.every((other) => matchesAny(patterns, other));
  return (
    holds(wide.namespaces, narrow.namespaces) &&
    holds(wide.ownerKinds, narrow.ownerKinds) &&
    (!wide.phase || wide.phase === narrow.phase) &&
    hasAll(wide.labels ?? {}, narrow.labels ?? {})
  );
}

/** Whether some pod may match both. */
function overlap(a: Rule, b: Rule): boolean {
  const meet = (these = ['*'], those = ['*']): boolean =>
    these.some((one) => those.some((other) => mayOverlap(one, other)));
  return (
    meet(a.namespaces, b.namespaces) &&
    meet(a.ownerKinds, b.ownerKinds) &&
    (!a.phase || !b.phase || a.phase === b.phase) &&
    mayHaveBoth(a.labels ?? {}, b.labels ?? {})
  );
}
