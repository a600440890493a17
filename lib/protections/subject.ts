import { interned } from '../base/text.ts';
import type { Evidence } from '../cluster/evidence.ts';
import { keepMarksOn } from '../cluster/marks.ts';
import type { ClusterObject } from '../cluster/object.ts';
import { RUN_KINDS } from '../cluster/runs.ts';
import { hasState, stateSchema } from '../cluster/state.ts';
import type { State } from '../cluster/state.ts';
import type { Meta } from '../kube/objects/meta.ts';
import { compiled } from '../kube/objects/parse.ts';
import { isAnyOf, isKind, JOBS, PODS } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import { deployerSign, ownDeployerSign } from './deployers.ts';

const MIRROR = 'kubernetes.io/config.mirror';

/** The version of an object that a collector judged. Thousands are held, so it has only what the protections ask about. */
export interface Subject extends ClusterObject {
  resourceVersion: string;
  deletionTimestamp: number | undefined;
  isMirror: boolean;
  /** For what would run again if it were created again: the sign of a tool that would do that. */
  deployer: string | undefined;
  /** Set where its kind has one, and it was read whole. */
  state: State | undefined;
}

export function subjectOf(resource: Resource, metadata: Meta, raw: (() => unknown) | undefined): Subject {
  const { namespace, name, uid, resourceVersion, ownerReferences, finalizers, deletionTimestamp } = metadata;
  const isPod = isKind(resource, PODS);
  const mayRunAgain = isKind(resource, JOBS) || (isPod && ownerReferences.length === 0);
  const signOf = mayRunAgain ? deployerSign : isAnyOf(RUN_KINDS, resource) ? ownDeployerSign : undefined;
  return {
    resource,
    namespace: namespace && interned(namespace),
    name,
    uid,
    resourceVersion,
    ownerReferences,
    finalizers,
    deletionTimestamp,
    marks: keepMarksOn(metadata),
    isMirror: isPod && MIRROR in metadata.annotations,
    deployer: signOf?.(metadata),
    state: raw && hasState(resource) ? compiled(stateSchema).safeParse(raw()).data : undefined,
  };
}

/** Undefined for an object that is gone. */
export async function stateOf(object: Subject, evidence: Evidence): Promise<State | undefined> {
  return object.state ?? evidence.stateOf(object);
}
