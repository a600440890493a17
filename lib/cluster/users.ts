import * as z from 'zod';
import { getOrAdd, unique } from '../base/collections.ts';
import { interned } from '../base/text.ts';
import { schemaOf } from '../kube/objects/api.ts';
import type { k8s } from '../kube/objects/api.ts';
import { listOf, optional, orElse, part } from '../kube/objects/fields.ts';
import { parseOrFail } from '../kube/objects/parse.ts';
import { hasEnded } from '../kube/objects/pod.ts';
import {
  CLAIMS,
  CONFIG_MAPS,
  CONTROLLER_REVISIONS,
  CRON_JOBS,
  isKind,
  PODS,
  REVISIONS,
  SECRETS,
  SERVICE_ACCOUNTS,
} from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { View } from './listing.ts';
import { clusterObject } from './object.ts';
import type { ClusterObject } from './object.ts';

/** A pod, or the template for some, with what it names. */
export interface User extends ClusterObject {
  /** Each as `Kind/name`. A StatefulSet's claims are here without their ordinal. */
  uses: readonly string[];
  /** The claims that Kubernetes made for a pod's generic ephemeral volumes. */
  ephemeralClaims: readonly string[];
  /** Those of a StatefulSet's replicas: `from` and up to, but without, `to`. */
  ordinals: { from: number; to: number };
}

const named = optional(z.object({ name: optional(z.string()) }));
const secretNamed = optional(z.object({ secretName: optional(z.string()) }));
const containersSchema = listOf(
  z.object({
    env: listOf(z.object({ valueFrom: part({ configMapKeyRef: named, secretKeyRef: named }) })),
    envFrom: listOf(z.object({ configMapRef: named, secretRef: named })),
  }),
);

/** Every driver's source names its Secret in one of these ways. */
const driverSchema = z.object({ secretRef: named, nodePublishSecretRef: named, secretName: optional(z.string()) });
const volumeSchema = z.looseObject({
  name: z.string(),
  configMap: named,
  secret: secretNamed,
  projected: part({ sources: listOf(z.object({ configMap: named, secret: named })) }),
  persistentVolumeClaim: optional(z.object({ claimName: z.string() })),
  ephemeral: optional(z.object({})),
});

const podSpecSchema = part({
  serviceAccountName: optional(z.string()),
  imagePullSecrets: listOf(named),
  volumes: listOf(volumeSchema),
  containers: containersSchema,
  initContainers: containersSchema,
  ephemeralContainers: containersSchema,
});
type PodSpec = z.output<typeof podSpecSchema>;

const podSchema = schemaOf<k8s.V1Pod>().object({ spec: podSpecSchema, status: part({ phase: optional(z.string()) }) });
const template = part({ spec: podSpecSchema });
const workloadSchema = schemaOf<{ spec: k8s.V1StatefulSetSpec & k8s.V1CronJobSpec }>().object({
  spec: part({
    template,
    jobTemplate: part({ spec: part({ template }) }),
    replicas: orElse(z.number(), 1),
    ordinals: part({ start: orElse(z.number(), 0) }),
    volumeClaimTemplates: listOf(z.object({ metadata: z.object({ name: z.string() }) })),
  }),
});

const NO_ORDINALS = { from: 0, to: 0 };

const historySchema = z.object({ data: z.object({ spec: z.object({ template }) }) });

export const USERS_VIEW: View<User> = {
  form: 'whole',
  pick: (resource, metadata, raw) =>
    Object.assign(clusterObject(resource, metadata), usesOf(resource, metadata.name, raw)),
};

type Uses = Omit<User, keyof ClusterObject>;

function usesOf(resource: Resource, name: string, raw: unknown): Uses {
  if (isKind(resource, CONTROLLER_REVISIONS)) return usesOfHistory(raw);
  return (isKind(resource, PODS) || isKind(resource, REVISIONS) ? usesOfPod : usesOfWorkload)(resource, name, raw);
}

/** What a StatefulSet or DaemonSet would roll back to. An add-on's ControllerRevision may hold anything. */
function usesOfHistory(raw: unknown): Uses {
  const spec = historySchema.safeParse(raw).data?.data.spec.template.spec;
  return { uses: spec ? configIn(spec) : [], ephemeralClaims: [], ordinals: NO_ORDINALS };
}

/** A pod that has ended reads nothing more, but Kubernetes still holds its claims for it. */
function usesOfPod(resource: Resource, name: string, raw: unknown): Uses {
  const { spec, status } = parseOrFail(resource, podSchema, raw);
  const ephemeralClaims = spec.volumes.filter(({ ephemeral }) => ephemeral).map((volume) => `${name}-${volume.name}`);
  const uses = [...claimsIn(spec), ...keysOf(CLAIMS, ephemeralClaims), ...(hasEnded(status) ? [] : configIn(spec))];
  return { uses, ephemeralClaims, ordinals: NO_ORDINALS };
}

function usesOfWorkload(resource: Resource, name: string, raw: unknown): Uses {
  const { spec } = parseOrFail(resource, workloadSchema, raw);
  const { spec: podSpec } = isKind(resource, CRON_JOBS) ? spec.jobTemplate.spec.template : spec.template;
  const numbered = spec.volumeClaimTemplates.map(({ metadata }) => numberedKey(`${metadata.name}-${name}`));
  return {
    uses: [...claimsIn(podSpec), ...configIn(podSpec), ...numbered],
    ephemeralClaims: [],
    ordinals: { from: spec.ordinals.start, to: spec.ordinals.start + spec.replicas },
  };
}

function claimsIn({ volumes }: PodSpec): string[] {
  return keysOf(
    CLAIMS,
    volumes.map(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName),
  );
}

function configIn(spec: PodSpec): string[] {
  const { serviceAccountName, imagePullSecrets, volumes } = spec;
  const containers = [...spec.initContainers, ...spec.containers, ...spec.ephemeralContainers];
  const values = containers.flatMap(({ env }) => env.map(({ valueFrom }) => valueFrom));
  const files = containers.flatMap(({ envFrom }) => envFrom);
  const projections = volumes.flatMap(({ projected }) => projected.sources);
  const drivers = volumes.flatMap(Object.values).flatMap((source) => driverSchema.safeParse(source).data ?? []);
  const configMaps = [
    ...[...volumes, ...projections].map(({ configMap }) => configMap),
    ...values.map(({ configMapKeyRef }) => configMapKeyRef),
    ...files.map(({ configMapRef }) => configMapRef),
  ];
  const secrets = [
    ...imagePullSecrets,
    ...projections.map(({ secret }) => secret),
    ...values.map(({ secretKeyRef }) => secretKeyRef),
    ...[...files, ...drivers].map(({ secretRef }) => secretRef),
    ...drivers.flatMap(({ nodePublishSecretRef, secretName }) => [nodePublishSecretRef, { name: secretName }]),
  ];
  return [
    ...keysOf(SERVICE_ACCOUNTS, [serviceAccountName || 'default']),
    ...keysOf(
      CONFIG_MAPS,
      configMaps.map((each) => each?.name),
    ),
    ...keysOf(
      SECRETS,
      secrets.map((each) => each?.name),
    ),
  ];
}

function keysOf({ kind }: Resource, names: readonly (string | undefined)[]): string[] {
  return unique(names).flatMap((name) => (name ? interned(`${kind}/${name}`) : []));
}

function numberedKey(stem: string): string {
  return `${CLAIMS.kind}/${stem}-#`;
}

export function indexUses(users: readonly User[]): Map<string, User[]> {
  const byUse = new Map<string, User[]>();
  for (const user of users) for (const use of user.uses) getOrAdd(byUse, use, () => []).push(user);
  return byUse;
}

/** Who names an object, among the users of its namespace. */
export function usersAmong(
  byUse: ReadonlyMap<string, readonly User[]>,
  { resource, name }: Pick<ClusterObject, 'resource' | 'name'>,
): User[] {
  const [, stem = '', digits] = (isKind(resource, CLAIMS) ? /^(.*)-(\d+)$/.exec(name) : null) ?? [];
  const ordinal = Number(digits);
  const sets = byUse.get(numberedKey(stem))?.filter(({ ordinals: { from, to } }) => from <= ordinal && ordinal < to);
  return [...(byUse.get(`${resource.kind}/${name}`) ?? []), ...(sets ?? [])];
}
