import * as z from 'zod';
import type { Problem } from '../base/problem.ts';
import { MODES } from './event.ts';
import { ACTION_TYPES, OUTCOMES } from './report.ts';
import type { Action, ClusterReport, Report } from './report.ts';
import { UNDO_LEVELS } from './undo.ts';

// For reading reports back. The types stand apart in report.ts so that the package's users need no zod.

export const adviceShape = { hint: z.string().optional(), commands: z.array(z.string()).optional() };

export const problemSchema: z.ZodType<Problem> = z.object({ message: z.string(), ...adviceShape });

export const actionSchema = z.object({
  policy: z.string(),
  rule: z.string().optional(),
  kind: z.string(),
  namespace: z.string().optional(),
  name: z.string(),
  uid: z.string(),
  owner: z.string().optional(),
  workload: z.string().optional(),
  node: z.string().optional(),
  action: z.enum(ACTION_TYPES),
  conditions: z.array(z.string()).optional(),
  reason: z.string(),
  message: z.string(),
  cause: z.string().optional(),
  since: z.string().optional(),
  undo: z.enum(UNDO_LEVELS).optional(),
  along: z.record(z.string(), z.number()).optional(),
  outcome: z.enum(OUTCOMES),
  trial: z.literal(true).optional(),
  ...adviceShape,
  detail: z.string().optional(),
  unconfirmed: z.literal(true).optional(),
}) satisfies z.ZodType<Action>;

export const totalsSchema = z.record(z.enum(OUTCOMES), z.number());

export const frozenSchema = z.object({ by: z.string(), until: z.string().optional() });

const keptCountSchema = z.object({
  policy: z.string(),
  rules: z.array(z.string()).optional(),
  reason: z.string(),
  count: z.number(),
});

const runStatusSchema = z.enum(['ok', 'partial', 'failed', 'paused']);

export const clusterReportSchema: z.ZodType<ClusterReport> = z.object({
  name: z.string(),
  arn: z.string().optional(),
  context: z.string().optional(),
  mode: z.enum(MODES),
  policyDigest: z.string().optional(),
  status: z.enum([...runStatusSchema.options, 'skipped']),
  reason: z.string().optional(),
  frozen: frozenSchema.optional(),
  totals: totalsSchema,
  kept: z.record(z.string(), z.number()),
  keptBy: z.array(keptCountSchema).optional(),
  errors: z.array(problemSchema),
  warnings: z.array(problemSchema),
  actions: z.array(actionSchema),
  omittedActions: z.number().optional(),
});

export const reportSchema: z.ZodType<Report> = z.object({
  schemaVersion: z.literal(1),
  runId: z.string(),
  startedAt: z.iso.datetime(),
  durationMs: z.number(),
  status: runStatusSchema,
  pausedUntil: z.string().optional(),
  totals: totalsSchema,
  errors: z.array(problemSchema),
  warnings: z.array(problemSchema),
  clusters: z.array(clusterReportSchema),
  omittedActions: z.number().optional(),
});
