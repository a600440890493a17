import { isAddOnGroup } from '../kube/objects/kinds.ts';
import { controllerOf, kindOf } from '../kube/objects/meta.ts';
import type { Stub } from '../kube/objects/meta.ts';
import { isAnyOf, NAMESPACES, PODS, REVISIONS, SNAPSHOT_CONTENTS, SNAPSHOTS } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import { RUN_KINDS } from './runs.ts';

type Kind = Pick<Resource, 'group' | 'kind'>;

/** Besides Kubernetes's own, Volcano has a Job, and Kubeflow a PyTorchJob and others. A CronJob or ScaledJob only schedules. */
const RUNS_ONCE = /^(?!(Cron|Scaled)Job$)(\w*Job|SparkApplication)$/;

/** Why no object of a kind is ever created again. */
export function whyKindIsNotRestored(kind: Kind): string | undefined {
  if (isAnyOf([PODS, ...RUN_KINDS], kind) || RUNS_ONCE.test(kind.kind)) return 'it would run its work again';
  return isAnyOf([SNAPSHOTS, SNAPSHOT_CONTENTS], kind) ? 'a new one would not hold the old data' : undefined;
}

/** Kubernetes's own controllers make only these. Anything else that names one as its controller was written by a person. */
const MADE_BY_KUBERNETES = new Set([
  'Pod',
  'Job',
  'ReplicaSet',
  'ControllerRevision',
  'EndpointSlice',
  'PersistentVolumeClaim',
  'ResourceClaim',
]);

/** The same for one object. No controller makes a Revision again, or what was in a Namespace, so those are restored. */
export function whyNotRestored(kind: Kind, metadata: Pick<Stub, 'ownerReferences'>): string | undefined {
  const controller = isAnyOf([REVISIONS, NAMESPACES], kind) ? undefined : controllerOf(metadata);
  const isMadeAgain = controller && (isAddOnGroup(kindOf(controller).group) || MADE_BY_KUBERNETES.has(kind.kind));
  return (
    whyKindIsNotRestored(kind) ?? (isMadeAgain ? `its ${controller.kind} makes such objects by itself` : undefined)
  );
}
