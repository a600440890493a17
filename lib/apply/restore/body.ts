import { fieldsOf } from '../../base/collections.ts';
import { DAY } from '../../base/duration.ts';
import { holding } from '../../cluster/finalizers.ts';
import { KEEP_UNTIL, RESTORED_FROM } from '../../cluster/marks.ts';
import { EXPIRY_KEYS } from '../../collectors/expiry/marks.ts';
import { fullName } from '../../kube/objects/resources.ts';
import type { Resource } from '../../kube/objects/resources.ts';
import type { RestoredBody } from '../../kube/request-body.ts';
import type { Saved } from './lost.ts';

// From a saved object to one that can be created: what the user wrote, less what the server assigned.

type Fields = Record<string, unknown>;

const KEPT_FOR_MS = 7 * DAY;

const ASSIGNED_ANNOTATIONS = [
  'deployment.kubernetes.io/revision',
  'pv.kubernetes.io/bind-completed',
  'pv.kubernetes.io/bound-by-controller',
  'volume.kubernetes.io/selected-node',
  'kubernetes.io/service-account.uid',
];

/** For each kind that has more of the server's in it: the top-level fields that differ. */
const CLEANERS: ReadonlyMap<string, (object: Fields) => Fields> = new Map([
  ['services', ({ spec }: Fields): Fields => ({ spec: withoutAddresses(fieldsOf(spec)) })],
  ['persistentvolumeclaims', ({ spec }) => ({ spec: without(spec, ['volumeName']) })],
  ['persistentvolumes', ({ spec }) => ({ spec: freed(fieldsOf(spec)) })],
  // Kubernetes deletes a token that is for an earlier account of that name, and fills in one that has no data.
  ['secrets', ({ type }) => (type === 'kubernetes.io/service-account-token' ? { data: undefined } : {})],
]);

/** It has no owners yet. `now` is the API server's clock. */
export function bodyOf(resource: Resource, { apiVersion, metadata, whole }: Saved, now: number): RestoredBody {
  const { namespace, name, uid, labels, annotations, finalizers } = metadata;
  const marks = [...EXPIRY_KEYS, KEEP_UNTIL];
  const keepUntil = new Date(now + KEPT_FOR_MS).toISOString().slice(0, 10);
  return {
    ...without(whole, ['status']),
    ...CLEANERS.get(fullName(resource))?.(whole),
    apiVersion,
    kind: resource.kind,
    metadata: {
      namespace,
      name,
      labels: without(labels, marks),
      // As an annotation, since some controllers copy labels to their pods, and would restart them.
      annotations: {
        ...without(annotations, [...marks, ...ASSIGNED_ANNOTATIONS]),
        [KEEP_UNTIL]: keepUntil,
        [RESTORED_FROM]: uid,
      },
      finalizers: holding(finalizers, []),
    },
  };
}

/** For a Service of which another has taken a node port. */
export function withoutNodePorts(service: RestoredBody): RestoredBody {
  const { ports, ...spec } = without(service.spec, ['healthCheckNodePort']);
  const others = Array.isArray(ports) ? ports.map((port) => without(port, ['nodePort'])) : undefined;
  return { ...service, spec: { ...spec, ports: others } };
}

function withoutAddresses(spec: Fields): Fields {
  return spec.clusterIP === 'None' ? spec : without(spec, ['clusterIP', 'clusterIPs']);
}

/** A volume binds again to a claim of the same name once its reference has no uid. */
function freed(spec: Fields): Fields {
  return spec.claimRef ? { ...spec, claimRef: without(spec.claimRef, ['uid', 'resourceVersion']) } : spec;
}

function without(fields: unknown, keys: readonly string[]): Fields {
  return Object.fromEntries(Object.entries(fieldsOf(fields)).filter(([key]) => !keys.includes(key)));
}
