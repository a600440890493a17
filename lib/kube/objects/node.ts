import * as z from 'zod';
import { listOf, part } from './fields.ts';
import { conditionsSchema, metaSchema } from './meta.ts';

export const nodeSchema = z.object({
  metadata: metaSchema,
  spec: part({ taints: listOf(z.object({ key: z.string() })) }),
  status: part({ conditions: conditionsSchema }),
});
export type Node = z.output<typeof nodeSchema>;
