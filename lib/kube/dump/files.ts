import { parseAllDocuments } from 'yaml';
import * as z from 'zod';
import { InputError } from '../../base/errors.ts';
import { optional, textMapSchema } from '../objects/fields.ts';

export const MAX_DUMP_BYTES = 500_000_000;
/** YAML parses some fifty times slower than JSON. */
const MAX_YAML_BYTES = 20_000_000;

/** It works on any cluster. What else a guard needs is asked for when it is missed. */
const DUMP_COMMAND = 'kubectl get namespaces,nodes,pods -A -o json';

const typeSchema = z.object({ apiVersion: z.string(), kind: z.string() });
const listSchema = typeSchema.extend({ items: z.array(z.looseObject({})).nullable() });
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
    const objects = list
      ? (list.items ?? []).map((item) => ({
          apiVersion: list.apiVersion,
          kind: list.kind.replace(/List$/, ''),
          ...item,
        }))
      : [document];
    return objects.map((raw) => {
      const item = itemSchema.safeParse(raw).data;
      if (!item) throw notADump;
      return { ...item, raw };
    });
  });
}

/** A parser's own message would quote the dump, which can hold secrets. */
function documentsOf(origin: string, text: string): unknown[] {
  const oneEach =
    'the file may be cut short, or hold several dumps; give each its own --from, and give `kubectl cluster-info dump` the flag --output-directory';
  if (/^\s*\{/.test(text)) {
    try {
      return [JSON.parse(text)];
    } catch {
      throw new InputError(`${origin} is not valid JSON: ${oneEach}`);
    }
  }
  if (text.length > MAX_YAML_BYTES)
    throw new InputError(`${origin} is over ${MAX_YAML_BYTES / 1e6} MB of YAML; dump it with -o json`);
  return parseAllDocuments(text, { logLevel: 'error' }).flatMap((document): unknown[] => {
    const [fault] = document.errors;
    if (fault)
      throw new InputError(`${origin}:${fault.linePos?.[0].line ?? 1} is not valid YAML (${fault.code}): ${oneEach}`);
    try {
      const value: unknown = document.toJS();
      return value === null ? [] : [value];
    } catch {
      throw new InputError(`${origin} has YAML aliases that cannot be expanded; dump it again with kubectl`);
    }
  });
}
