import * as z from 'zod';

// Schemas for the fields of Kubernetes objects.

/** A field that may be absent or null, which the API treats alike. */
export function orElse<T, F>(schema: z.ZodType<T>, fallback: F): z.ZodType<T | F> {
  return schema.nullish().transform((value) => value ?? fallback);
}

export function optional<T>(schema: z.ZodType<T>): z.ZodType<T | undefined> {
  return orElse(schema, undefined);
}

export function listOf<T>(schema: z.ZodType<T>): z.ZodType<readonly T[]> {
  return orElse(z.array(schema), []);
}

/** A `spec` or `status`, which may be absent. */
export function part<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  return z.preprocess((input) => input ?? {}, z.object(shape)).prefault({});
}

/** RFC 3339, as milliseconds since the epoch. */
export const timeSchema = z.iso.datetime({ offset: true }).transform(Date.parse);

export const textMapSchema = orElse<Readonly<Record<string, string>>, Readonly<Record<string, string>>>(
  z.record(z.string(), z.string()),
  {},
);

/** A MicroTime. The API takes exactly six fractional digits. */
export function microTime(ms: number): string {
  return new Date(ms).toISOString().replace('Z', '000Z');
}
