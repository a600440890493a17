import { groupBy, inTurns } from '../../base/collections.ts';
import { sha256Of } from '../../base/sha256.ts';
import { scopeOf } from '../../cluster/namespaces.ts';
import type { EventSettings } from '../../config/kube-events.ts';
import type { ActionType } from '../../contract/report.ts';
import type { Json, k8s } from '../../kube/objects/api.ts';
import { apiVersionOf, EVENTS, isKind, NAMESPACES } from '../../kube/objects/resources.ts';
import type { Resource, Right } from '../../kube/objects/resources.ts';
import type { Candidate } from '../../plan/decision.ts';
import type { Due } from '../../plan/forecast/due.ts';
import { dueNote, sweptNote } from './notes.ts';

/** What an Event is about. `kubectl describe` matches all but the version. */
type Reference = Json<k8s.V1ObjectReference>;

/** An Event, less who creates it and when. */
export interface Draft extends Pick<Json<k8s.EventsV1Event>, 'metadata' | 'reason' | 'action' | 'regarding' | 'note'> {
  /** The same for the same news, so that the API server refuses a second copy. */
  metadata: { namespace: string; name: string };
  reason: 'Swept' | 'SweepDue';
  action: ActionType;
  regarding: Reference;
  note: string;
}

/** Where Kubernetes keeps the Events of objects that are in no namespace. */
const DEFAULT_NAMESPACE = 'default';

/** The rights to tell of changes to these kinds. */
export function eventRights(possible: readonly EventSettings[], changed: readonly Resource[]): Right[] {
  if (!possible.some(({ enabled }) => enabled)) return [];
  const hasNotice = possible.some(({ notice }) => notice !== 'disabled');
  const right = { resource: EVENTS, verb: 'create', applyOnly: true, ifMissing: 'no Event tells of a sweep' } as const;
  const rights: (Right | false)[] = [
    changed.some((kind) => kind.isNamespaced || (hasNotice && isKind(kind, NAMESPACES))) && {
      ...right,
      where: 'scope',
    },
    changed.some((kind) => !kind.isNamespaced) && { ...right, where: { namespace: DEFAULT_NAMESPACE } },
  ];
  return rights.filter((each) => each !== false);
}

/** One for each workload, in turns across namespaces. An object without a workload stands for itself. */
export function sweptDrafts(taken: readonly Candidate[], runId: string, sweepId: string): Draft[] {
  const byWorkload = groupBy(taken, ({ namespace, workload, uid }) => `${namespace}/${workload?.uid ?? uid}`);
  const drafts = [...byWorkload].flatMap(([key, own]): Draft[] =>
    own.slice(0, 1).map((first) => ({
      metadata: { namespace: first.namespace ?? DEFAULT_NAMESPACE, name: nameFor('swept', `${sweepId}/${key}`) },
      reason: 'Swept',
      action: first.verdict.action,
      regarding: workloadOf(first),
      note: sweptNote(own, runId),
    })),
  );
  return inTurns([...groupBy(drafts, ({ metadata }) => metadata.namespace).values()]);
}

export function dueDraft(due: Due): Draft {
  const { object } = due;
  // The notice of a Namespace goes inside it, where its tenants can read it.
  const namespace = scopeOf(object.resource, object);
  return {
    metadata: { namespace: namespace ?? DEFAULT_NAMESPACE, name: nameFor('due', object.uid) },
    reason: 'SweepDue',
    action: object.verdict.action,
    regarding: { ...referenceTo(object), namespace },
    note: dueNote(due),
  };
}

function workloadOf(object: Candidate): Reference {
  if (!object.workload) return referenceTo(object);
  const { apiVersion, kind, name, uid } = object.workload;
  return { apiVersion, kind, namespace: object.namespace, name, uid };
}

function referenceTo({ resource, namespace, name, uid }: Candidate): Reference {
  return { apiVersion: apiVersionOf(resource), kind: resource.kind, namespace, name, uid };
}

/** Not made from the object's name, which can be too long for an Event's or hold what that may not. */
function nameFor(sort: string, key: string): string {
  return `kubesweep-${sort}-${sha256Of(key).slice(0, 20)}`;
}
