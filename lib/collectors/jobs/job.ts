import * as z from 'zod';
import { schemaOf } from '../../kube/objects/api.ts';
import type { k8s } from '../../kube/objects/api.ts';
import { optional, orElse, part } from '../../kube/objects/fields.ts';
import { conditionsSchema, metaSchema } from '../../kube/objects/meta.ts';

export const jobSchema = schemaOf<k8s.V1Job>().object({
  metadata: metaSchema,
  spec: part({ ttlSecondsAfterFinished: optional(z.number()) }),
  status: part({ conditions: conditionsSchema, active: orElse(z.number(), 0) }),
});

export type Job = z.output<typeof jobSchema>;
