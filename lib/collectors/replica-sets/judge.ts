import type { CodeOf, Reasons } from '../reasons.ts';
import { keep } from '../verdict.ts';
import type { Keep, Verdict } from '../verdict.ts';
import { afterWaiting, writeTimeUnknown } from '../waiting.ts';
import { REVISION } from './objects.ts';
import type { Deployment, ReplicaSet } from './objects.ts';
import type { ReplicaSetSettings } from './settings.ts';

export const REPLICA_SET_REASONS = {
  stays: {
    NoDeployment: 'a ReplicaSet that belongs to no existing Deployment',
    DeploymentUnsettled: 'its Deployment is paused or being deleted, or has a change pending',
    CurrentReplicaSet: "its Deployment's current ReplicaSet",
    HasPods: 'a ReplicaSet that wants a pod or still owns one, even one that has ended',
    RolloutHistory: 'one of the old ReplicaSets that are kept for `rollout undo`',
    RecentlyWritten: 'written too recently',
  },
  goes: { OldReplicaSet: 'an old, empty ReplicaSet' },
  blocked: {},
} as const satisfies Reasons;

type Code = CodeOf<typeof REPLICA_SET_REASONS>;

export interface ReplicaSetFacts {
  /** The one that its owner reference names. */
  deployment: Deployment | undefined;
  /** All the ReplicaSets of that Deployment. */
  family: readonly ReplicaSet[];
  /** Its status leaves out pods that are terminating or have ended. */
  hasPod: boolean;
}

export function judgeReplicaSet(
  { revision, written, isActive }: ReplicaSet,
  { deployment, family, hasPod }: ReplicaSetFacts,
  { after, keep: kept }: ReplicaSetSettings,
  now: number,
): Verdict<Code> {
  if (after === 'disabled') return keep('Disabled', 'replicaSets.after is disabled');
  if (!deployment) return keep('NoDeployment', 'it belongs to no Deployment that exists');
  const revisions = family.flatMap((each) => (each.metadata.deletionTimestamp === undefined && each.revision) || []);
  const unsettled = whyUnsettled(deployment, revisions);
  if (unsettled) return unsettled;

  if (revision === undefined) return keep('Unreadable', `its annotation ${REVISION} is not a whole number`);
  if (revision === deployment.revision) return keep('CurrentReplicaSet', 'it is the current one');
  if (isActive || hasPod) return keep('HasPods', 'it wants, or still has, a pod');
  const newerOld = new Set(revisions.filter((other) => other > revision && other !== deployment.revision)).size;
  if (newerOld < kept) return keep('RolloutHistory', `it is among the newest ${kept} old ones, for \`rollout undo\``);
  if (written === undefined) return writeTimeUnknown();

  const event = `it is revision ${revision} of ${deployment.revision}, and was last written`;
  return afterWaiting({ since: written, after, event, waiting: 'RecentlyWritten', due: 'OldReplicaSet' }, now);
}

/** Only the controller knows which ReplicaSet is current, and it says so in the revisions once it has caught up. */
function whyUnsettled(deployment: Deployment, revisions: readonly number[]): Keep<Code> | undefined {
  const { metadata, revision, isPaused, isObserved } = deployment;
  const because = (why: string): Keep<Code> => keep('DeploymentUnsettled', `Deployment ${metadata.name} ${why}`);
  if (metadata.deletionTimestamp !== undefined) return because('is being deleted');
  if (isPaused) return because('is paused');
  if (!isObserved) return because('has changed, and its controller has not caught up');
  const newest = revisions.reduce((most, each) => Math.max(most, each), 0);
  return revision === newest ? undefined : because('is not at the revision of its newest ReplicaSet');
}
