import * as z from 'zod';
import { optional, orElse, part } from '../../kube/objects/fields.ts';
import { conditionsSchema, metaSchema } from '../../kube/objects/meta.ts';

export const jobSchema = z.object({
  metadata: metaSchema,
  spec: part({ ttlSecondsAfterFinished: optional(z.number()) }),
  status: part({ conditions: conditionsSchema, active: orElse(z.number(), 0) }),
});

export type Job = z.output<typeof jobSchema>;
