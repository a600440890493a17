import * as z from 'zod';
import { schemaOf } from './api.ts';
import type { k8s } from './api.ts';
import { listOf, optional, part, timeSchema } from './fields.ts';
import { conditionsSchema, controllerOf, metaSchema } from './meta.ts';
import type { Condition, Meta } from './meta.ts';

export interface Pod {
  metadata: Meta;
  /** Its controller's kind, or `None`. */
  ownerKind: string;
  nodeName: string | undefined;
  /** The source of each volume, as its key in the manifest: `emptyDir`, `hostPath` and so on. */
  volumeKinds: readonly string[];
  /** Its node has given it a device, which Kubernetes hands on once the pod is gone. */
  holdsDevice: boolean;
  /** Its grace period is 0, so only finalizers keep it. */
  isForced: boolean;
  phase: string | undefined;
  reason: string | undefined;
  message: string | undefined;
  conditions: readonly Condition[];
  startTime: number | undefined;
  containerFinishes: readonly number[];
  /** Why its containers wait or have exited, init containers first. Ephemeral ones are for debugging, and left out. */
  waitingReasons: readonly string[];
  exitReasons: readonly string[];
}

const stateSchema = optional(
  z.object({
    waiting: optional(z.object({ reason: optional(z.string()) })),
    terminated: optional(z.object({ reason: optional(z.string()), finishedAt: optional(timeSchema) })),
  }),
);
const containersSchema = listOf(z.object({ state: stateSchema, lastState: stateSchema }));

export const podSchema: z.ZodType<Pod> = schemaOf<k8s.V1Pod>()
  .object({
    metadata: metaSchema.extend({ deletionGracePeriodSeconds: optional(z.number()) }),
    spec: z.object({
      nodeName: optional(z.string()),
      volumes: listOf(z.record(z.string(), z.unknown())),
      resourceClaims: listOf(z.object({})),
    }),
    status: part({
      phase: optional(z.string()),
      reason: optional(z.string()),
      message: optional(z.string()),
      startTime: optional(timeSchema),
      conditions: conditionsSchema,
      extendedResourceClaimStatus: optional(z.object({})),
      containerStatuses: containersSchema,
      initContainerStatuses: containersSchema,
      ephemeralContainerStatuses: containersSchema,
    }),
  })
  .transform(({ metadata, spec, status }) => {
    const containers = [...status.initContainerStatuses, ...status.containerStatuses];
    return {
      metadata,
      ownerKind: ownerKindOf(metadata),
      nodeName: spec.nodeName || undefined,
      volumeKinds: spec.volumes.flatMap((volume) =>
        Object.keys(volume).filter((key) => key !== 'name' && volume[key] !== null),
      ),
      holdsDevice: spec.resourceClaims.length > 0 || status.extendedResourceClaimStatus !== undefined,
      isForced: metadata.deletionGracePeriodSeconds === 0,
      phase: status.phase,
      reason: status.reason,
      message: status.message,
      conditions: status.conditions,
      startTime: status.startTime,
      containerFinishes: [...containers, ...status.ephemeralContainerStatuses]
        .flatMap(({ state, lastState }) => [state?.terminated?.finishedAt, lastState?.terminated?.finishedAt])
        .filter((time) => time !== undefined),
      waitingReasons: containers.flatMap(({ state }) => state?.waiting?.reason ?? []),
      exitReasons: containers.flatMap(({ state }) => state?.terminated?.reason ?? []),
    };
  });

export function ownerKindOf(metadata: Pick<Meta, 'ownerReferences'>): string {
  return controllerOf(metadata)?.kind ?? 'None';
}

export const ENDED_PHASES = ['Failed', 'Succeeded'] as const;

export function hasEnded(pod: Pick<Pod, 'phase'>): boolean {
  return ENDED_PHASES.some((phase) => phase === pod.phase);
}
