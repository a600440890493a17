import type * as z from 'zod';
import { describeMismatch, Failure } from '../../base/errors.ts';
import { namedSchema, qualifiedName } from './meta.ts';
import type { Resource } from './resources.ts';

/** Names an object that failed its schema, and the field. */
export function describeUnreadable(resource: Resource, raw: unknown, error: z.ZodError): string {
  const named = namedSchema.safeParse(raw).data?.metadata;
  return `${resource.kind} ${named ? qualifiedName(named) : 'with no name'}: ${describeMismatch(error)}`;
}

/** For an object that may protect others, and so cannot be passed over. */
export function parseOrFail<T>(resource: Resource, schema: z.ZodType<T>, raw: unknown): T {
  const parsed = schema.safeParse(raw);
  if (parsed.success) return parsed.data;
  throw new Failure(describeUnreadable(resource, raw, parsed.error));
}
