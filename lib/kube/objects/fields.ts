import * as z from 'zod';

// Schemas for the fields of Kubernetes objects.

/** A field that may be absent or null, which the API treats alike. `Input` is what `schemaOf` holds to the API's model. */
type FieldSchema<T, Input> = z.ZodType<T, Input | null | undefined>;

export function orElse<T, F, Input>(schema: z.ZodType<T, Input>, fallback: F): FieldSchema<T | F, Input> {
  return schema.nullish().transform((value) => value ?? fallback);
}

export function optional<T, Input>(schema: z.ZodType<T, Input>): FieldSchema<T | undefined, Input> {
  return orElse(schema, undefined);
}

export function listOf<T, Input>(schema: z.ZodType<T, Input>): FieldSchema<readonly T[], Input[]> {
  return orElse(z.array(schema), []);
}

/** A `spec` or `status`, which may be absent. */
export function part<Shape extends z.ZodRawShape>(
  shape: Shape,
): FieldSchema<z.output<z.ZodObject<Shape>>, z.input<z.ZodObject<Shape>>> {
  const orEmpty = (input: z.input<z.ZodObject<Shape>> | null | undefined): unknown => input ?? {};
  return z.preprocess(orEmpty, z.object(shape)).prefault(null);
}

/** RFC 3339, as milliseconds since the epoch. */
export const timeSchema = z.iso.datetime({ offset: true }).transform(Date.parse);

export const textMapSchema: FieldSchema<Readonly<Record<string, string>>, Record<string, string>> = orElse(
  z.record(z.string(), z.string()),
  {},
);

/** A MicroTime. The API takes exactly six fractional digits. */
export function microTime(ms: number): string {
  return new Date(ms).toISOString().replace('Z', '000Z');
}
