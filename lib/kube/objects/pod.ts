import * as z from 'zod';
import { listOf, optional, part, timeSchema } from './fields.ts';
import { conditionsSchema, controllerOf, metaSchema } from './meta.ts';
import type { Condition, Meta } from './meta.ts';

export interface Pod {
  metadata: Meta;
  /** Its controller's kind, or `None`. */
  ownerKind: string;
  nodeName: string | undefined;
  /** Generic ephemeral volumes count: each is a claim too. */
  hasVolumeClaim: boolean;
  phase: string | undefined;
  reason: string | undefined;
  message: string | undefined;
  conditions: readonly Condition[];
  startTime: number | undefined;
  containerFinishes: readonly number[];
}

const stateSchema = optional(z.object({ terminated: optional(z.object({ finishedAt: optional(timeSchema) })) }));
const containersSchema = listOf(z.object({ state: stateSchema, lastState: stateSchema }));

export const podSchema: z.ZodType<Pod> = z
  .object({
    metadata: metaSchema,
    spec: z.object({
      nodeName: optional(z.string()),
      volumes: listOf(z.object({ persistentVolumeClaim: optional(z.object({})), ephemeral: optional(z.object({})) })),
    }),
    status: part({
      phase: optional(z.string()),
      reason: optional(z.string()),
      message: optional(z.string()),
      startTime: optional(timeSchema),
      conditions: conditionsSchema,
      containerStatuses: containersSchema,
      initContainerStatuses: containersSchema,
      ephemeralContainerStatuses: containersSchema,
    }),
  })
  .transform(({ metadata, spec, status }) => ({
    metadata,
    ownerKind: controllerOf(metadata)?.kind ?? 'None',
    nodeName: spec.nodeName || undefined,
    hasVolumeClaim: spec.volumes.some((volume) => volume.persistentVolumeClaim ?? volume.ephemeral),
    phase: status.phase,
    reason: status.reason,
    message: status.message,
    conditions: status.conditions,
    startTime: status.startTime,
    containerFinishes: [
      ...status.containerStatuses,
      ...status.initContainerStatuses,
      ...status.ephemeralContainerStatuses,
    ]
      .flatMap(({ state, lastState }) => [state?.terminated?.finishedAt, lastState?.terminated?.finishedAt])
      .filter((time) => time !== undefined),
  }));

export const ENDED_PHASES = ['Failed', 'Succeeded'] as const;

export function hasEnded(pod: Pod): boolean {
  return ENDED_PHASES.some((phase) => phase === pod.phase);
}
