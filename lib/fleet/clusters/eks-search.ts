import * as z from 'zod';
import { eksClusterSchema } from '../../aws/eks.ts';
import { problemSchema } from '../../contract/report-schema.ts';

const storedFailureSchema = z.object({ problem: problemSchema, kind: z.enum(['unreachable', 'denied', 'other']) });
export type StoredFailure = z.output<typeof storedFailureSchema>;

/** What was found in AWS. It is plain data, which a Step Functions run keeps in the store. */
export const eksSearchSchema = z.object({
  clusters: z.array(
    z.union([
      z.object({
        cluster: eksClusterSchema,
        place: z.object({ roleArn: z.string().optional(), region: z.string().optional() }),
      }),
      z.object({
        cluster: eksClusterSchema.pick({ name: true, arn: true, account: true, region: true }),
        trouble: storedFailureSchema,
      }),
    ]),
  ),
  /** Each account that was tried, with what kept us out of it or out of one of its regions. */
  accounts: z.array(z.object({ id: z.string(), troubles: z.array(storedFailureSchema) })),
  /** Failures that belong to no account. */
  errors: z.array(problemSchema),
  warnings: z.array(problemSchema).optional(),
  /** `accounts` holds every account of the fleet, so any other is left out of it. */
  hasAllAccounts: z.boolean().optional(),
});
export type EksSearch = z.output<typeof eksSearchSchema>;
