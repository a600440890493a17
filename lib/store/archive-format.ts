import * as z from 'zod';
import { actionSchema } from '../contract/report-schema.ts';

// archive/<day>/<runId>/<cluster>/<batch>.jsonl.gz      a header line, then a line for each object; written first
// archive/<day>/<runId>/<cluster>/<batch>.outcomes.json  what became of each; absent where the run died
//
// A later release may have more collectors, reasons, actions and outcomes, so each is read as any text.

export const ARCHIVE_FOLDER = 'archive/';
export const BATCH_SUFFIX = '.jsonl.gz';
export const OUTCOMES_SUFFIX = '.outcomes.json';

export const headerSchema = z.object({
  schemaVersion: z.literal(1),
  runId: z.string(),
  savedAt: z.iso.datetime(),
  cluster: z.object({ name: z.string(), arn: z.string().optional() }),
  policyDigest: z.string().optional(),
});
export type BatchHeader = z.output<typeof headerSchema>;

export const entrySchema = actionSchema
  .omit({ outcome: true, detail: true, unconfirmed: true, hint: true, trial: true })
  .extend({ action: z.string(), redacted: z.boolean(), manifest: z.record(z.string(), z.unknown()) });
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
