import * as z from 'zod';
import { InputError } from '../../base/errors.ts';
import { optional, textMapSchema } from '../objects/fields.ts';
import { documentsOf } from './documents.ts';

export const MAX_DUMP_BYTES = 500_000_000;

/** It works on any cluster. What else a guard needs is asked for when it is missed. */
const DUMP_COMMAND = 'kubectl get namespaces,nodes,pods -A -o json';

const typeSchema = z.object({ apiVersion: z.string(), kind: z.string() });
const listSchema = typeSchema.extend({ items: z.array(z.unknown()).nullable() });
const recordSchema = z.looseObject({});
const itemSchema = typeSchema.extend({
  metadata: z.object({ name: z.string(), namespace: optional(z.string()), labels: textMapSchema }),
});

export type Item = z.output<typeof itemSchema> & { raw: unknown };

/** The objects in what `kubectl get -o json` or `-o yaml` printed. */
export function itemsOf(origin: string, text: string): Item[] {
  const notADump = new InputError(
    `${origin} is not what \`kubectl get -o json\` or \`-o yaml\` prints; make it with: ${DUMP_COMMAND}`,
  );
  const documents = documentsOf(origin, text);
  if (documents.length === 0) throw notADump;
  return documents.flatMap((document) => {
    const list = listSchema.safeParse(document).data;
    // The items of a list straight from the API lack their kind.
    const type = list && { apiVersion: list.apiVersion, kind: list.kind.replace(/List$/, '') };
    return (list ? (list.items ?? []) : [document]).map((written) => {
      const raw = { ...type, ...recordSchema.safeParse(written).data };
      const item = itemSchema.safeParse(raw).data;
      if (!item) throw notADump;
      return { ...item, raw };
    });
  });
}
