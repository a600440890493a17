import * as z from 'zod';
import { policySchema } from '../config/schema.ts';

/** The policy as it is written, for editors. */
export function policyJsonSchema(): unknown {
  return z.toJSONSchema(policySchema, { io: 'input', target: 'draft-7' });
}
