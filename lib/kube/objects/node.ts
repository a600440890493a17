import * as z from 'zod';
import { schemaOf } from './api.ts';
import type { k8s } from './api.ts';
import { listOf, optional, part, timeSchema } from './fields.ts';
import { conditionSchema, metaSchema } from './meta.ts';

const nodeConditionSchema = conditionSchema.extend({ lastHeartbeatTime: optional(timeSchema) });

export const nodeSchema = schemaOf<k8s.V1Node>().object({
  metadata: metaSchema,
  spec: part({ taints: listOf(z.object({ key: z.string() })) }),
  status: part({ conditions: listOf(nodeConditionSchema) }),
});
export type Node = z.output<typeof nodeSchema>;
