/** A kind of object, as the API and RBAC name it. */
export interface Resource {
  kind: string;
  /** Empty for the core group. */
  group: string;
  version: string;
  plural: string;
  isNamespaced: boolean;
  singular?: string | undefined;
  shortNames?: readonly string[] | undefined;
  /** The server has no way to list and delete them. */
  isReadOnly?: boolean;
}

function resource<Kind extends string>(kind: Kind, group = '', version = 'v1'): Resource & { kind: Kind } {
  return { kind, group, version, plural: `${kind.toLowerCase()}s`, isNamespaced: true };
}

export const PODS: Resource = { ...resource('Pod'), shortNames: ['po'] };
export const NODES: Resource = { ...resource('Node'), isNamespaced: false, shortNames: ['no'] };
export const NAMESPACES: Resource = { ...resource('Namespace'), isNamespaced: false, shortNames: ['ns'] };
export const CONFIG_MAPS: Resource = { ...resource('ConfigMap'), shortNames: ['cm'] };
export const SECRETS = resource('Secret');
export const CORE_SERVICES = resource('Service');
export const ENDPOINT_KINDS = [
  { ...resource('Endpoints'), plural: 'endpoints' },
  resource('EndpointSlice', 'discovery.k8s.io'),
];
export const SERVICE_ACCOUNTS: Resource = { ...resource('ServiceAccount'), shortNames: ['sa'] };
export const CLAIMS: Resource = { ...resource('PersistentVolumeClaim'), shortNames: ['pvc'] };
export const VOLUMES: Resource = { ...resource('PersistentVolume'), isNamespaced: false, shortNames: ['pv'] };
export const SNAPSHOTS = resource('VolumeSnapshot', 'snapshot.storage.k8s.io');
export const SNAPSHOT_CONTENTS: Resource = {
  ...resource('VolumeSnapshotContent', 'snapshot.storage.k8s.io'),
  isNamespaced: false,
};
export const REPLICA_SETS: Resource = { ...resource('ReplicaSet', 'apps'), shortNames: ['rs'] };
export const DEPLOYMENTS: Resource = { ...resource('Deployment', 'apps'), shortNames: ['deploy'] };
export const STATEFUL_SETS: Resource = { ...resource('StatefulSet', 'apps'), shortNames: ['sts'] };
export const DAEMON_SETS: Resource = { ...resource('DaemonSet', 'apps'), shortNames: ['ds'] };
export const JOBS = resource('Job', 'batch');
export const CRON_JOBS: Resource = { ...resource('CronJob', 'batch'), shortNames: ['cj'] };
export const LEASES = resource('Lease', 'coordination.k8s.io');
export const EVENTS = resource('Event', 'events.k8s.io');
export const ACCESS_REVIEWS = resource('SelfSubjectAccessReview', 'authorization.k8s.io');
export const REVISIONS: Resource = { ...resource('Revision', 'serving.knative.dev'), shortNames: ['rev'] };
export const CONFIGURATIONS = resource('Configuration', 'serving.knative.dev');
export const ROUTES = resource('Route', 'serving.knative.dev');
export const SERVICES = resource('Service', 'serving.knative.dev');
export const AUTOSCALERS = resource('PodAutoscaler', 'autoscaling.internal.knative.dev', 'v1alpha1');
export const WORKFLOWS = resource('Workflow', 'argoproj.io', 'v1alpha1');
export const PIPELINE_RUNS = resource('PipelineRun', 'tekton.dev');
export const CONTROLLER_REVISIONS = resource('ControllerRevision', 'apps');
export const TASK_RUNS = resource('TaskRun', 'tekton.dev');
export const CUSTOM_RUNS = resource('CustomRun', 'tekton.dev', 'v1beta1');

export const WORKLOAD_KINDS = [REPLICA_SETS, DEPLOYMENTS, STATEFUL_SETS, DAEMON_SETS, JOBS, CRON_JOBS];

export const KNATIVE_KINDS = [SERVICES, CONFIGURATIONS, ROUTES, REVISIONS];

/** In whichever version. */
export function isKind(a: Pick<Resource, 'group' | 'kind'>, b: Pick<Resource, 'group' | 'kind'>): boolean {
  return a.group === b.group && a.kind === b.kind;
}

export function isAnyOf(kinds: readonly Resource[], kind: Pick<Resource, 'group' | 'kind'>): boolean {
  return kinds.some((each) => isKind(each, kind));
}

export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(apiVersion.indexOf('/'), 0));
}

export function apiVersionOf({ group, version }: Resource): string {
  return group ? `${group}/${version}` : version;
}

/** The name that kubectl takes, such as `routes.serving.knative.dev`. */
export function fullName({ plural, group }: Resource): string {
  return group ? `${plural}.${group}` : plural;
}

export type Verb = 'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'delete';

/** One right that a sweep needs. `rbac` grants these and `doctor` checks them. */
export interface Right {
  resource: Resource;
  subresource?: string;
  verb: Verb;
  /** Everywhere, in each namespace that is swept, or in one fixed namespace, which may be absent if it is an add-on's. */
  where: 'cluster' | 'scope' | { namespace: string; mayBeAbsent?: boolean };
  /** Only the objects of these names. */
  names?: readonly string[];
  /** A plan does without it. */
  applyOnly?: boolean;
  /** A sweep without it is still `ok`, and does less: this says what. */
  ifMissing?: string | undefined;
}
