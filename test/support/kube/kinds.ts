import type { Json, k8s } from '../../../lib/kube/objects/api.ts';

export interface Metadata extends Json<k8s.V1ObjectMeta> {
  name: string;
}

export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  spec?: Record<string, unknown>;
  status?: Record<string, unknown>;
  [field: string]: unknown;
}

interface Resource {
  apiVersion: string;
  plural: string;
  namespaced: boolean;
  /** Where etcd keeps objects of this kind. */
  prefix: string;
  /** Where it is not the resource's key. */
  kind?: string;
}

function builtIn(apiVersion: string, plural: string, namespaced: boolean, folder = plural): Resource {
  return { apiVersion, plural, namespaced, prefix: `/registry/${folder}/` };
}

function custom(group: string, version: string, plural: string): Resource {
  return { apiVersion: `${group}/${version}`, plural, namespaced: true, prefix: `/registry/${group}/${plural}/` };
}

/** `Service` is Knative's throughout. */
export const KNATIVE = {
  Service: custom('serving.knative.dev', 'v1', 'services'),
  Route: custom('serving.knative.dev', 'v1', 'routes'),
  Configuration: custom('serving.knative.dev', 'v1', 'configurations'),
  Revision: custom('serving.knative.dev', 'v1', 'revisions'),
  PodAutoscaler: custom('autoscaling.internal.knative.dev', 'v1alpha1', 'podautoscalers'),
};

/** The harness ships minimal CRDs for these. */
export const ADD_ONS = {
  TaskRun: custom('tekton.dev', 'v1', 'taskruns'),
  PipelineRun: custom('tekton.dev', 'v1', 'pipelineruns'),
  Workflow: custom('argoproj.io', 'v1alpha1', 'workflows'),
  CronWorkflow: custom('argoproj.io', 'v1alpha1', 'cronworkflows'),
  Rollout: custom('argoproj.io', 'v1alpha1', 'rollouts'),
  Application: custom('argoproj.io', 'v1alpha1', 'applications'),
  VolcanoJob: { ...custom('batch.volcano.sh', 'v1alpha1', 'jobs'), kind: 'Job' },
  VolumeSnapshot: custom('snapshot.storage.k8s.io', 'v1', 'volumesnapshots'),
  DBInstance: custom('rds.services.k8s.aws', 'v1alpha1', 'dbinstances'),
  Widget: custom('widgets.example', 'v1', 'widgets'),
  Gadget: custom('gadgets.example', 'v1', 'gadgets'),
};

export const RBAC = 'rbac.authorization.k8s.io/v1';

export const RESOURCES = {
  Namespace: builtIn('v1', 'namespaces', false),
  Node: builtIn('v1', 'nodes', false, 'minions'),
  Pod: builtIn('v1', 'pods', true),
  ConfigMap: builtIn('v1', 'configmaps', true),
  Secret: builtIn('v1', 'secrets', true),
  ServiceAccount: builtIn('v1', 'serviceaccounts', true),
  Event: builtIn('v1', 'events', true),
  PersistentVolumeClaim: builtIn('v1', 'persistentvolumeclaims', true),
  PersistentVolume: builtIn('v1', 'persistentvolumes', false),
  Deployment: builtIn('apps/v1', 'deployments', true),
  ReplicaSet: builtIn('apps/v1', 'replicasets', true),
  StatefulSet: builtIn('apps/v1', 'statefulsets', true),
  DaemonSet: builtIn('apps/v1', 'daemonsets', true),
  ControllerRevision: builtIn('apps/v1', 'controllerrevisions', true),
  Job: builtIn('batch/v1', 'jobs', true),
  CronJob: builtIn('batch/v1', 'cronjobs', true),
  PodDisruptionBudget: builtIn('policy/v1', 'poddisruptionbudgets', true),
  Lease: builtIn('coordination.k8s.io/v1', 'leases', true),
  Role: builtIn(RBAC, 'roles', true),
  RoleBinding: builtIn(RBAC, 'rolebindings', true),
  ClusterRole: builtIn(RBAC, 'clusterroles', false),
  ClusterRoleBinding: builtIn(RBAC, 'clusterrolebindings', false),
  ...KNATIVE,
  ...ADD_ONS,
};

export type Kind = keyof typeof RESOURCES;

export function resourceOf(kind: string): Resource {
  if (!(kind in RESOURCES)) throw new Error(`The harness does not know the kind ${kind}: use request() or kubectl()`);
  return RESOURCES[kind as Kind];
}

/** Volcano's Job is not Kubernetes's. */
export function kindOf({ apiVersion, kind }: KubeObject): Kind {
  return apiVersion === ADD_ONS.VolcanoJob.apiVersion ? 'VolcanoJob' : (kind as Kind);
}

/** `namespace/name`, or the bare name of a cluster-wide object. */
export function idOf({ metadata }: { metadata: Metadata }): string {
  return metadata.namespace ? `${metadata.namespace}/${metadata.name}` : metadata.name;
}

export function collectionPath(kind: string, namespace?: string): string {
  const { apiVersion, plural } = resourceOf(kind);
  const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
  return namespace ? `${root}/namespaces/${namespace}/${plural}` : `${root}/${plural}`;
}

export function objectPath(kind: string, id: string): string {
  const [name, namespace] = id.split('/').toReversed();
  if (resourceOf(kind).namespaced && !namespace) throw new Error(`Name the ${kind} as namespace/name, not ${id}`);
  return `${collectionPath(kind, namespace)}/${name}`;
}
