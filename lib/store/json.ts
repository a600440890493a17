import type * as z from 'zod';
import { Failure, describeMismatch } from '../base/errors.ts';
import { parseJson } from '../base/json.ts';
import type { Store } from './store.ts';

export function unreadable(key: string, why: string): Failure {
  return new Failure(`${key} in the store cannot be read: ${why}`, {
    hint: 'If a newer kubesweep wrote it, upgrade. If it is damaged, move it out of the store.',
  });
}

export function parseStored<T>(key: string, text: string, schema: z.ZodType<T>): T {
  const json = parseJson(text);
  if (json === undefined) throw unreadable(key, 'it is not JSON');
  const parsed = schema.safeParse(json);
  if (!parsed.success) throw unreadable(key, describeMismatch(parsed.error));
  return parsed.data;
}

export async function readJson<T>(store: Store, key: string, schema: z.ZodType<T>): Promise<T | undefined> {
  const stored = await store.read(key);
  return stored && parseStored(key, stored.data.toString(), schema);
}
