import * as z from 'zod';
import { getOrAdd } from '../../base/collections.ts';
import { describeMismatch, Failure } from '../../base/errors.ts';
import { namedSchema, qualifiedName } from './meta.ts';
import type { Resource } from './resources.ts';

const compiledSchemas = new WeakMap<z.ZodType, z.ZodType>();

/** The same schema as generated code, for one that checks every object of a list. Only those that a run uses are compiled. */
export function compiled<T>(schema: z.ZodType<T>): z.ZodType<T> {
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- a map cannot say that each value has its key's type
  return getOrAdd(compiledSchemas, schema, () => z.compile(schema)) as z.ZodType<T>;
}

/** Names an object that failed its schema, and the field. */
export function describeUnreadable(resource: Resource, raw: unknown, error: z.ZodError): string {
  const named = namedSchema.safeParse(raw).data?.metadata;
  return `${resource.kind} ${named ? qualifiedName(named) : 'with no name'}: ${describeMismatch(error)}`;
}

/** For an object that may protect others, and so cannot be passed over. */
export function parseOrFail<T>(resource: Resource, schema: z.ZodType<T>, raw: unknown): T {
  const parsed = compiled(schema).safeParse(raw);
  if (parsed.success) return parsed.data;
  throw new Failure(describeUnreadable(resource, raw, parsed.error));
}
