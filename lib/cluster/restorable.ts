import { controllerOf } from '../kube/objects/meta.ts';
import type { Stub } from '../kube/objects/meta.ts';
import { isAnyOf, isKind, PODS, REVISIONS, SNAPSHOT_CONTENTS, SNAPSHOTS } from '../kube/objects/resources.ts';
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

/** The same for one object that a sweep deleted. Knative does not make a Revision again, so that one is restored. */
export function whyNotRestored(kind: Kind, metadata: Pick<Stub, 'ownerReferences'>): string | undefined {
  const controller = isKind(kind, REVISIONS) ? undefined : controllerOf(metadata);
  return whyKindIsNotRestored(kind) ?? (controller && `its ${controller.kind} makes such objects by itself`);
}
