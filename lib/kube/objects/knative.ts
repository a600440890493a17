import * as z from 'zod';
import { listOf, optional, orElse, part, timeSchema } from './fields.ts';
import { conditionSchema, metaSchema } from './meta.ts';

/** Label and annotation keys that Knative Serving writes. */
export const SERVING = {
  configuration: 'serving.knative.dev/configuration',
  configurationGeneration: 'serving.knative.dev/configurationGeneration',
  configurationUid: 'serving.knative.dev/configurationUID',
  service: 'serving.knative.dev/service',
  serviceUid: 'serving.knative.dev/serviceUID',
  route: 'serving.knative.dev/route',
  routes: 'serving.knative.dev/routes',
  routingState: 'serving.knative.dev/routingState',
  routingStateModified: 'serving.knative.dev/routingStateModified',
  lastPinned: 'serving.knative.dev/lastPinned',
  noGc: 'serving.knative.dev/no-gc',
} as const;

// Knative's CRDs do not check this time. One that cannot be parsed counts as absent, which keeps the Revision.
const conditionsSchema = listOf(conditionSchema.extend({ lastTransitionTime: optional(timeSchema).catch(undefined) }));
const observedGeneration = orElse(z.number(), 0);
const latestRevisions = {
  latestReadyRevisionName: optional(z.string()),
  latestCreatedRevisionName: optional(z.string()),
};

export const revisionSchema = z.object({
  metadata: metaSchema,
  status: part({ conditions: conditionsSchema }),
});
export type Revision = z.output<typeof revisionSchema>;

export const configurationSchema = z.object({
  metadata: metaSchema,
  status: part({ observedGeneration, ...latestRevisions }),
});
export type Configuration = z.output<typeof configurationSchema>;

const trafficBlock = part({ traffic: listOf(z.object({ revisionName: optional(z.string()) })) });

/** A Route or a Service: both name Revisions in the same two places. */
export const routerSchema = z.object({ metadata: metaSchema, spec: trafficBlock, status: trafficBlock });
export type Router = z.output<typeof routerSchema>;

/** Knative's value for a scale that is not known. */
export const UNKNOWN_SCALE = -1;

export const autoscalerSchema = z.object({
  metadata: metaSchema,
  spec: part({ reachability: optional(z.string()), containerConcurrency: orElse(z.number(), 0) }),
  status: part({
    observedGeneration,
    conditions: conditionsSchema,
    desiredScale: orElse(z.number(), UNKNOWN_SCALE),
    actualScale: orElse(z.number(), UNKNOWN_SCALE),
  }),
});
export type Autoscaler = z.output<typeof autoscalerSchema>;
