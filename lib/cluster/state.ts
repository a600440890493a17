import * as z from 'zod';
import { schemaOf } from '../kube/objects/api.ts';
import type { k8s } from '../kube/objects/api.ts';
import { listOf, optional, part } from '../kube/objects/fields.ts';
import { isAnyOf, NAMESPACES, PODS, VOLUMES } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';

/** What the protections need of a pod, a volume or a Namespace beyond its metadata. */
export interface State {
  phase: string | undefined;
  /** The claim that a volume is, or was, bound to. Of a snapshot's content, the snapshot. */
  claim: { uid: string | undefined } | undefined;
  /** It stays when that is deleted. */
  isRetained: boolean;
  /** A Namespace has these apart from the ones in its metadata. */
  finalizers: readonly string[];
  /** What a Namespace that is being deleted says that it waits for. */
  waitsFor: readonly string[];
}

export function hasState(resource: Resource): boolean {
  return isAnyOf([PODS, VOLUMES, NAMESPACES], resource);
}

type ContentSpec = { volumeSnapshotRef?: k8s.V1ObjectReference; deletionPolicy?: string };
type Stateful = Pick<k8s.V1Namespace, 'status'> & {
  spec: k8s.V1PersistentVolumeSpec & k8s.V1NamespaceSpec & ContentSpec;
};

const referenceSchema = optional(z.object({ uid: optional(z.string()) }));

export const stateSchema: z.ZodType<State> = schemaOf<Stateful>()
  .object({
    spec: part({
      claimRef: referenceSchema,
      persistentVolumeReclaimPolicy: optional(z.string()),
      volumeSnapshotRef: referenceSchema,
      deletionPolicy: optional(z.string()),
      finalizers: listOf(z.string()),
    }),
    status: part({
      phase: optional(z.string()),
      conditions: listOf(z.object({ type: z.string(), status: z.string(), message: optional(z.string()) })),
    }),
  })
  .transform(({ spec, status }) => ({
    phase: status.phase,
    claim: spec.claimRef ?? spec.volumeSnapshotRef,
    isRetained: (spec.persistentVolumeReclaimPolicy ?? spec.deletionPolicy) === 'Retain',
    finalizers: spec.finalizers,
    waitsFor: status.conditions
      .filter(({ type, status: holds }) => type.startsWith('Namespace') && holds === 'True')
      .map(({ type, message }) => message ?? type),
  }));
