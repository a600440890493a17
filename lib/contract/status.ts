import * as z from 'zod';

export const CONDITION_TYPES = ['Ready', 'Reachable', 'Authorized', 'Swept'] as const;
export type ConditionType = (typeof CONDITION_TYPES)[number];

const conditionSchema = z.object({
  type: z.enum(CONDITION_TYPES),
  status: z.enum(['True', 'False', 'Unknown']),
  reason: z.string(),
  message: z.string(),
  hint: z.string().optional(),
  /** The start of the last run that observed it. */
  lastProbeTime: z.string(),
  lastTransitionTime: z.string(),
});
export type StatusCondition = z.output<typeof conditionSchema>;

/** What a run found out about one condition. */
const findingSchema = conditionSchema.omit({ type: true, lastProbeTime: true, lastTransitionTime: true });
export type Finding = z.output<typeof findingSchema>;

/** A condition that the run could not tell is left out. */
export const findingsSchema = z.object({
  Reachable: findingSchema.optional(),
  Authorized: findingSchema.optional(),
  Swept: findingSchema.optional(),
  /** The run stopped before this cluster was done. `hadTurn`: it ran for at least as long as it had waited. */
  cutOff: z.object({ message: z.string(), hint: z.string().optional(), hadTurn: z.boolean() }).optional(),
});
export type Findings = z.output<typeof findingsSchema>;

/** The stored status of a cluster, or of an account that could not be entered. */
export const statusSchema = z.object({
  schemaVersion: z.literal(1),
  kind: z.enum(['Cluster', 'Account']),
  id: z.string(),
  name: z.string(),
  generation: z.int(),
  observedGeneration: z.int(),
  /** A digest of the settings that `generation` stands for. */
  settingsDigest: z.string(),
  conditions: z.array(conditionSchema),
  /** The latest run that wrote this. */
  lastRun: z.object({ runId: z.string(), startedAt: z.string() }),
  /** The start of the last run that gave the cluster its turn. The earliest go first. */
  lastTurnTime: z.string().optional(),
  /** How many whole runs in a row have stopped before it was done. */
  misses: z.int().optional(),
  lastMissedRunId: z.string().optional(),
  /** Whether the latest alert said that `Ready` is False. */
  down: z.boolean(),
  /** Changes of `Ready` that no message has told yet. */
  unsent: z.array(conditionSchema),
  /** The run that is sending `unsent`. Others leave it alone until then. */
  claim: z.object({ runId: z.string(), until: z.string() }).optional(),
});
export type Status = z.output<typeof statusSchema>;
