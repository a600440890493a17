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

/** An object of any kind that `restore` creates again. The API server gave it, so no model describes it better. */
export interface RestoredBody {
  apiVersion: string;
  kind: string;
  metadata: Record<string, unknown>;
  spec?: unknown;
}

/** All that a sweep sends. `kind` chooses the model that the other fields are held to. */
export type RequestBody = BodyOf<keyof Models> | ConditionsPatch;
