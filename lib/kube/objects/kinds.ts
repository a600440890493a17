import { text } from '../../base/values.ts';
import {
  CLAIMS,
  CONFIG_MAPS,
  CONFIGURATIONS,
  CRON_JOBS,
  DAEMON_SETS,
  DEPLOYMENTS,
  JOBS,
  NAMESPACES,
  NODES,
  PODS,
  REPLICA_SETS,
  REVISIONS,
  ROUTES,
  SECRETS,
  SERVICE_ACCOUNTS,
  SERVICES,
  STATEFUL_SETS,
  VOLUMES,
} from './resources.ts';
import type { Resource } from './resources.ts';

// Kinds by the names that people give kubectl.

export const kindName = text(
  /^[A-Za-z][A-Za-z0-9-]*(\.[A-Za-z0-9][A-Za-z0-9-]*)*\.?$/,
  'one kind as kubectl names it, such as deployments.apps, with no wildcard',
);

/** What a kind can be told by. A dump knows no plural. */
export type KindNames = Pick<Resource, 'kind' | 'group'> & Partial<Resource>;

/** One way to read a name. `group` is unset where none was written. */
interface NameReading {
  word: string;
  group?: string;
  version?: string;
}

/** `a.b.c` is `resource.version.group` or `resource.group`, in that order. `pods.v1.` is in the core group. */
export function readingsOf(name: string): NameReading[] {
  const [word = '', ...rest] = name.toLowerCase().split('.');
  const [version = '', ...group] = rest;
  if (rest.length === 0) return [{ word }];
  const asGroup = { word, group: rest.join('.') };
  return /^v\d/.test(version) ? [{ word, version, group: group.join('.') }, asGroup] : [asGroup];
}

/** Those of `kinds` that a name can mean, in whichever version. As in kubectl, a short name yields to a full one. */
export function kindsNamed<K extends KindNames>(name: string, kinds: readonly K[]): K[] {
  const readings = readingsOf(name);
  const by = (wordsOf: (kind: K) => readonly (string | undefined)[]): K[] =>
    kinds.filter((kind) =>
      readings.some(({ word, group = kind.group }) => group === kind.group && wordsOf(kind).includes(word)),
    );
  const inFull = by(({ kind, plural, singular }) => [kind.toLowerCase(), plural, singular]);
  return inFull.length > 0 ? inFull : by(({ shortNames = [] }) => shortNames);
}

function namespaced(kind: string, plural: string, apiVersion: string, ...shortNames: string[]): Resource {
  const [version = '', group = ''] = apiVersion.split('/').toReversed();
  return { kind, group, version, plural, isNamespaced: true, shortNames };
}

/** Kubernetes's own, which every cluster names alike, and which kubectl prefers to an add-on's of the same name. */
const BUILT_IN: readonly Resource[] = [
  PODS,
  NODES,
  NAMESPACES,
  CONFIG_MAPS,
  CLAIMS,
  VOLUMES,
  REPLICA_SETS,
  DEPLOYMENTS,
  STATEFUL_SETS,
  DAEMON_SETS,
  JOBS,
  CRON_JOBS,
  SECRETS,
  SERVICE_ACCOUNTS,
  namespaced('Service', 'services', 'v1', 'svc'),
  namespaced('Endpoints', 'endpoints', 'v1', 'ep'),
  namespaced('Event', 'events', 'v1', 'ev'),
  namespaced('LimitRange', 'limitranges', 'v1', 'limits'),
  namespaced('ResourceQuota', 'resourcequotas', 'v1', 'quota'),
  namespaced('ControllerRevision', 'controllerrevisions', 'apps/v1'),
  namespaced('HorizontalPodAutoscaler', 'horizontalpodautoscalers', 'autoscaling/v2', 'hpa'),
  namespaced('Ingress', 'ingresses', 'networking.k8s.io/v1', 'ing'),
  namespaced('NetworkPolicy', 'networkpolicies', 'networking.k8s.io/v1', 'netpol'),
  namespaced('PodDisruptionBudget', 'poddisruptionbudgets', 'policy/v1', 'pdb'),
  namespaced('Role', 'roles', 'rbac.authorization.k8s.io/v1'),
  namespaced('RoleBinding', 'rolebindings', 'rbac.authorization.k8s.io/v1'),
];

/** What a name means in any cluster, where that is certain without asking one. */
export function certainKind(name: string): Resource | undefined {
  const hasGroup = name.includes('.');
  return kindsNamed(name, hasGroup ? [...BUILT_IN, REVISIONS, CONFIGURATIONS, ROUTES, SERVICES] : BUILT_IN)[0];
}

/** Those with a dot. Add-ons use names that end in `k8s.io` too, as Spark's operator does. */
const BUILT_IN_GROUPS = new Set(
  [
    'admissionregistration',
    'apiextensions',
    'apiregistration',
    'authentication',
    'authorization',
    'certificates',
    'coordination',
    'discovery',
    'events',
    'flowcontrol.apiserver',
    'internal.apiserver',
    'networking',
    'node',
    'rbac.authorization',
    'resource',
    'scheduling',
    'storage',
    'storagemigration',
  ].map((name) => `${name}.k8s.io`),
);

export function isAddOnGroup(group: string): boolean {
  return group.includes('.') && !BUILT_IN_GROUPS.has(group);
}
