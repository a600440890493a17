import * as z from 'zod';
import { MODES } from './event.ts';
import { actionSchema, adviceShape, frozenSchema, totalsSchema } from './report-schema.ts';

// Version 1 only ever gains optional fields, so that each release can read what any other wrote.

export const CONDITION_TYPES = ['Ready', 'Reachable', 'Authorized', 'Swept'] as const;
export type ConditionType = (typeof CONDITION_TYPES)[number];

const conditionSchema = z.object({
  type: z.enum(CONDITION_TYPES),
  status: z.enum(['True', 'False', 'Unknown']),
  reason: z.string(),
  message: z.string(),
  ...adviceShape,
  /** The start of the last run that observed it. */
  lastProbeTime: z.string(),
  lastTransitionTime: z.string(),
});
export type StatusCondition = z.output<typeof conditionSchema>;

/** What a run found out about one condition. */
const findingSchema = conditionSchema.omit({ type: true, lastProbeTime: true, lastTransitionTime: true });
export type Finding = z.output<typeof findingSchema>;

const blockedObjectSchema = actionSchema.pick({
  policy: true,
  kind: true,
  namespace: true,
  name: true,
  reason: true,
  message: true,
  since: true,
  hint: true,
  commands: true,
});
export type BlockedObject = z.output<typeof blockedObjectSchema>;

/** What is blocked in one cluster. */
const blockageSchema = z.object({
  count: z.int(),
  /** How many of them have been litter for `blockedFor` or longer. */
  overdue: z.int(),
  /** The setting `alerts.blockedFor`. */
  blockedFor: z.string(),
  /** A few: of those that are overdue, if any is. */
  objects: z.array(blockedObjectSchema),
});

/** `seenAt` is the start of the run that found it. */
const seenBlockageSchema = blockageSchema.extend({ seenAt: z.string() });
export type SeenBlockage = z.output<typeof seenBlockageSchema>;

const countsSchema = z.object({ mode: z.enum(MODES), totals: totalsSchema, frozen: frozenSchema.optional() });

/** The topics that are still to be told a piece of news. Unset: all. */
const owedTo = z.array(z.string()).optional();

/** A condition that the run could not tell is left out. */
export const findingsSchema = z.object({
  Reachable: findingSchema.optional(),
  Authorized: findingSchema.optional(),
  Swept: findingSchema.optional(),
  /** `Authorized` is False for a 401, which can be a passing fault. */
  isSignInRefused: z.boolean().optional(),
  /** The run stopped before this cluster was done. `hadTurn`: it ran for at least as long as it had waited. */
  cutOff: z.object({ message: z.string(), ...adviceShape, hadTurn: z.boolean() }).optional(),
  /** These two are set where the cluster was scanned. `isWhole`: nothing else can be blocked there. */
  counts: countsSchema.optional(),
  blocked: blockageSchema.extend({ isWhole: z.boolean() }).optional(),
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
  /** The latest run that wrote this, with its counts if it scanned the cluster. */
  lastRun: z.object({
    runId: z.string(),
    startedAt: z.string(),
    /** It came through a kubeconfig, so it may sweep what is not in the fleet. */
    isByContext: z.boolean().optional(),
    context: z.string().optional(),
    ...countsSchema.partial().shape,
  }),
  blocked: seenBlockageSchema.optional(),
  /** The start of the last run that gave the cluster its turn. The earliest go first. */
  lastTurnTime: z.string().optional(),
  /** How many whole runs in a row have stopped before it was done. */
  misses: z.int().optional(),
  lastMissedRunId: z.string().optional(),
  /** Whether the latest alert said that `Ready` is False. */
  down: z.boolean(),
  /** Changes of `Ready` that no message has told yet. */
  unsent: z.array(conditionSchema.extend({ owedTo, isReminder: z.boolean().optional() })),
  /** These two are the same for what is overdue. */
  blockedAlerted: z.boolean().optional(),
  unsentBlocked: z.array(seenBlockageSchema.extend({ owedTo })).optional(),
  /** When news was last queued, and the fewest objects that have been overdue since they were last told of. */
  toldAt: z.string().optional(),
  toldOverdue: z.int().optional(),
  /** The run that is sending what is unsent. Others leave it alone until then. */
  claim: z.object({ runId: z.string(), until: z.string() }).optional(),
});
export type Status = z.output<typeof statusSchema>;
