import * as z from 'zod';
import { matchesAny } from '../base/match.ts';
import { listOf, optional, part } from '../kube/objects/fields.ts';
import { qualifiedName } from '../kube/objects/meta.ts';
import type { Meta } from '../kube/objects/meta.ts';
import { ENDED_PHASES } from '../kube/objects/pod.ts';
import { CLAIMS, isKind, JOBS, NAMESPACES, PODS, VOLUMES } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { Content } from './contents.ts';
import { unlessFinalized } from './finalizers.ts';
import { block, guarded } from './verdict.ts';
import type { Guard, Verdict } from './verdict.ts';

// What holds for an object whichever collector chose it. The engine asks these after the collector's own rule.

const SYSTEM_NAMESPACES = ['default', 'kube-*'];
const GITOPS_KEYS = [
  'argocd.argoproj.io/*',
  'app.kubernetes.io/instance',
  '*.toolkit.fluxcd.io/*',
  'meta.helm.sh/*',
  'helm.sh/hook',
];
const MANAGED_BY = 'app.kubernetes.io/managed-by';
const MOST_NAMED = 3;

const VOLUMES_HINT =
  'Data may be lost with it. Delete it by hand once the data is not needed, set deleteVolumes: true, or mark it kubesweep/keep.';

/** What its metadata says against deleting an object. */
export function metadataGuards(resource: Resource, metadata: Meta, deleteManaged: boolean): Guard[] {
  const sign = isKind(resource, JOBS) && !deleteManaged ? gitOpsSign(metadata) : undefined;
  return [
    metadata.deletionTimestamp !== undefined && { reason: 'BeingDeleted', message: 'it is already being deleted' },
    ...(isKind(resource, NAMESPACES) ? systemGuards(metadata.name) : []),
    sign !== undefined && {
      reason: 'Managed',
      message: `it has ${sign}, so what deployed it may create it again, and it would run again`,
    },
  ].filter((guard) => guard !== false);
}

export function systemGuards(namespace: string): Guard[] {
  return matchesAny(SYSTEM_NAMESPACES, namespace)
    ? [{ reason: 'SystemNamespace', message: `Namespace ${namespace} belongs to Kubernetes` }]
    : [];
}

function gitOpsSign({ labels, annotations }: Meta): string | undefined {
  const isHelm = [labels, annotations].some((pairs) => pairs[MANAGED_BY]?.toLowerCase() === 'helm');
  const key = Object.keys({ ...labels, ...annotations }).find((each) => matchesAny(GITOPS_KEYS, each));
  return key ?? (isHelm ? `${MANAGED_BY}: Helm` : undefined);
}

/** For the kinds whose metadata does not say enough, what the rest of an object makes of a verdict. */
const BY_STATE: readonly (readonly [Resource, z.ZodType<(verdict: Verdict) => Verdict>])[] = [
  [
    PODS,
    z
      .object({ status: part({ phase: optional(z.string()) }) })
      .transform(({ status }) => (verdict: Verdict): Verdict => {
        const hasEnded = ENDED_PHASES.some((phase) => phase === status.phase);
        return hasEnded || verdict.decision === 'keep' ? verdict : { ...verdict, action: 'evict' };
      }),
  ],
  [
    VOLUMES,
    z
      .object({ spec: part({ claimRef: optional(z.object({})) }), status: part({ phase: optional(z.string()) }) })
      .transform(({ spec, status: { phase } }) => (verdict: Verdict) => {
        // Binding writes the reference first, and the phase after it.
        const isBound = phase === 'Bound' || (spec.claimRef && phase !== 'Released' && phase !== 'Failed');
        return guarded(isBound ? [{ reason: 'Bound', message: 'it is bound to a claim' }] : [], verdict);
      }),
  ],
  [
    NAMESPACES,
    z.object({ spec: part({ finalizers: listOf(z.string()) }) }).transform(
      ({ spec }) =>
        (verdict: Verdict) =>
          unlessFinalized(
            verdict,
            spec.finalizers.filter((finalizer) => finalizer !== 'kubernetes'),
          ),
    ),
  ],
];

/** Undefined for a kind whose metadata says enough. */
export function stateSchemaOf(resource: Resource): z.ZodType<(verdict: Verdict) => Verdict> | undefined {
  return BY_STATE.find(([kind]) => isKind(kind, resource))?.[1];
}

/** An object and all that its deletion would take. */
export interface Loss {
  object: Pick<Content, 'resource' | 'namespace' | 'name' | 'uid'>;
  along: readonly Content[];
  /** The pods that mount a claim. Undefined where they were not read. */
  mountersOf: (claim: string) => readonly { uid: string; name: string }[] | undefined;
}

/** The claims that some pod outside the loss could be using. A Namespace takes all such pods with it. */
export function claimsAtStake({ object, along }: Omit<Loss, 'mountersOf'>): Loss['object'][] {
  return isKind(object.resource, NAMESPACES)
    ? []
    : [object, ...along].filter(({ resource }) => isKind(resource, CLAIMS));
}

export function underLoss(verdict: Verdict, loss: Loss, deleteVolumes: boolean): Verdict {
  const { object, along } = loss;
  const marks = along
    .filter(({ mark }) => mark)
    .slice(0, MOST_NAMED)
    .map(({ resource, name, mark }) => ({
      reason: 'KeepMark',
      message: `${resource.kind} ${name} would go with it, and is marked ${mark}`,
    }));
  const result = guarded([...marks, ...claimsAtStake(loss).flatMap((claim) => mountGuards(claim, loss))], verdict);
  if (result.decision !== 'change' || deleteVolumes) return result;

  const claims = along.filter(({ resource }) => isKind(resource, CLAIMS)).map(({ name }) => name);
  const isStorage = isKind(object.resource, CLAIMS) || isKind(object.resource, VOLUMES);
  if (!isStorage && claims.length === 0) return result;
  const named = claims.slice(0, MOST_NAMED).join(', ') + (claims.length > MOST_NAMED ? ' and more' : '');
  const what = isStorage ? 'it is storage' : `it would take claims with it (${named})`;
  return block(result, 'Volumes', `${result.message}; but ${what}, and deleteVolumes is false`, VOLUMES_HINT);
}

function mountGuards(claim: Loss['object'], { object, along, mountersOf }: Loss): Guard[] {
  const mounters = mountersOf(qualifiedName(claim));
  if (!mounters) return [{ reason: 'Unreadable', message: `it is not known whether a pod mounts claim ${claim.name}` }];
  const staying = mounters.find(({ uid }) => uid !== object.uid && along.every((each) => each.uid !== uid));
  return staying ? [{ reason: 'Mounted', message: `pod ${staying.name} mounts claim ${claim.name}` }] : [];
}
