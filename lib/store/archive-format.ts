import * as z from 'zod';
import { actionSchema } from '../contract/report-schema.ts';

// archive/<day>/<runId>/<cluster>/<batch>.jsonl.gz      a header line, then a line for each object; written first
// archive/<day>/<runId>/<cluster>/<batch>.outcomes.json  what became of each; absent where the run died
// archive/<day>/<runId>/counts.json                      the `counts` of those outcomes, gathered as the run ends
//
// A later release may have more collectors, reasons, actions and outcomes, so each is read as any text.

export const ARCHIVE_FOLDER = 'archive/';
export const BATCH_SUFFIX = '.jsonl.gz';
export const OUTCOMES_SUFFIX = '.outcomes.json';
export const COUNTS_FILE = 'counts.json';

/** Far more than a release puts in a batch, which is 500. */
export const MOST_BATCH_LINES = 10_000;

export const headerSchema = z.object({
  schemaVersion: z.literal(1),
  runId: z.string(),
  savedAt: z.iso.datetime(),
  cluster: z.object({ name: z.string(), arn: z.string().optional() }),
  policyDigest: z.string().optional(),
});
export type BatchHeader = z.output<typeof headerSchema>;

export const entrySchema = actionSchema
  .omit({ outcome: true, detail: true, unconfirmed: true, hint: true, commands: true, trial: true })
  .extend({
    action: z.string(),
    undo: z.string().optional(),
    /** Of what `restore` reads: a line under `undo/` if it `isApart`, and otherwise the manifest. */
    copy: z.object({ sha256: z.string(), isApart: z.literal(true).optional() }).optional(),
    redacted: z.boolean(),
    manifest: z.record(z.string(), z.unknown()),
  });
export type ArchiveEntry = z.output<typeof entrySchema>;

const outcomeSchema = actionSchema
  .pick({ detail: true, unconfirmed: true })
  .extend({ outcome: z.string(), accepted: z.literal(true).optional() });
/** `accepted`: the server took the change, though a finalizer still holds the object. */
export type ArchivedOutcome = z.output<typeof outcomeSchema>;

export const outcomesSchema = z.object({
  schemaVersion: z.literal(1),
  /** By uid. A damaged one reads as null, so that it does not hide the others. */
  outcomes: z.record(z.string(), outcomeSchema.nullable().catch(null)),
});
export type BatchOutcomes = z.output<typeof outcomesSchema>;

/**
 * From the surest to the least sure. `terminating`: the delete was accepted, and a finalizer held the object. `gone`: it
 * was not there when the request, or a retry of it, arrived. `unknown`: the run ended, or the reply was lost, before the
 * outcome was known.
 */
export const REMOVAL_OUTCOMES = ['applied', 'terminating', 'gone', 'unknown'] as const;
export type RemovalOutcome = (typeof REMOVAL_OUTCOMES)[number];

const traitsSchema = entrySchema
  .pick({
    policy: true,
    kind: true,
    namespace: true,
    workload: true,
    node: true,
    reason: true,
    cause: true,
    rule: true,
  })
  .extend({
    /** For objects with no workload. Earlier releases did not write it. */
    stem: z.string().optional(),
  });
/** What like objects share. A Namespace has its own name for `namespace`. */
export type Traits = z.output<typeof traitsSchema>;

const groupSchema = traitsSchema.extend({ outcome: z.enum(REMOVAL_OUTCOMES), count: z.int().min(1) });

const batchCountsSchema = headerSchema.pick({ savedAt: true, cluster: true }).extend({
  groups: z
    .array(groupSchema)
    .refine((groups) => groups.reduce((sum, { count }) => sum + count, 0) <= MOST_BATCH_LINES),
});
export type BatchCounts = z.output<typeof batchCountsSchema>;

/** The other part of a file of outcomes. Earlier releases did not write it. */
export const countedOutcomesSchema = z.object({ counts: batchCountsSchema.optional() });

export const runCountsSchema = z.object({
  schemaVersion: z.literal(1),
  /** By `<cluster>/<batch>`. */
  batches: z.record(z.string(), batchCountsSchema),
});
export type RunCounts = z.output<typeof runCountsSchema>;
