import type { Json, k8s } from './objects/api.ts';

/** The built-in kinds that we send. */
interface Models {
  DeleteOptions: k8s.V1DeleteOptions;
  Eviction: k8s.V1Eviction;
  Event: k8s.EventsV1Event;
  Lease: k8s.V1Lease;
  SelfSubjectAccessReview: k8s.V1SelfSubjectAccessReview;
  Role: k8s.V1Role;
  ClusterRole: k8s.V1ClusterRole;
  // Roles and bindings share one schema, in which `roleRef` is optional.
  RoleBinding: Partial<k8s.V1RoleBinding>;
  ClusterRoleBinding: Partial<k8s.V1ClusterRoleBinding>;
}

export type BodyOf<Kind extends keyof Models> = Kind extends unknown
  ? Json<Models[Kind]> & { apiVersion: string; kind: Kind }
  : never;

/** A strategic merge patch that takes conditions off one version of a Node. */
export interface ConditionsPatch {
  kind?: never;
  metadata: Required<Pick<k8s.V1ObjectMeta, 'uid' | 'resourceVersion'>>;
  status: { conditions: readonly (Pick<k8s.V1NodeCondition, 'type'> & { $patch: 'delete' })[] };
}

/** Knative's kind, of which client-node knows only the metadata. */
export interface RevisionBody extends Json<k8s.KubernetesObject> {
  kind: 'Revision';
  spec?: object;
}

/** All that we ever send. `kind` chooses the model that the other fields are held to. */
export type RequestBody = BodyOf<keyof Models> | ConditionsPatch | RevisionBody;
