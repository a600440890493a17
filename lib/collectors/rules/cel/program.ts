import { celEnv, celType, isCelError, plan } from '@bufbuild/cel';
import type { CelInput, CelValue } from '@bufbuild/cel';
import * as z from 'zod';
import { SECOND } from '../../../base/duration.ts';
import { InputError } from '../../../base/errors.ts';
import { canBe, check, TIMESTAMP } from './check.ts';
import { CONVERSIONS } from './conversions.ts';
import { addCharges, Meter, TOO_COSTLY } from './cost.ts';
import { parseSyntax } from './syntax.ts';

/** A fault is in words that quote nothing of the object, which may be a Secret. */
export type Evaluate<T> = (object: object, now: number) => { value: T } | { fault: string };

const meter = new Meter();
const env = celEnv({ funcs: [...CONVERSIONS, ...meter.funcs], re2: meter.re2 });

/** The library's messages that name only fields and types. */
const HARMLESS = /^(field not found|found no matching overload|type mismatch)/;
const MOST_DEPTH = 100;

const timestampSchema = z
  .object({ message: z.object({ $typeName: z.literal(TIMESTAMP), seconds: z.bigint() }) })
  .transform(({ message }) => Number(message.seconds) * SECOND);

export function compileCondition(source: string): Evaluate<boolean> {
  return compile(source, 'bool', 'true or false', z.boolean());
}

export function compileTime(source: string): Evaluate<number> {
  const evaluate = compile(
    source,
    TIMESTAMP,
    'a timestamp, as timestamp(object.status.startTime) does',
    timestampSchema,
  );
  return (object, now) => {
    const result = evaluate(object, now);
    // Programs write 0, or the year 1, for what has not happened yet.
    return 'value' in result && result.value <= 0 ? { fault: 'it gave a time that stands for "not set"' } : result;
  };
}

/** Throws an `InputError` that has the line and column. */
function compile<T>(source: string, type: string, inWords: string, schema: z.ZodType<T>): Evaluate<T> {
  const syntax = parseSyntax(source);
  const { root, placeOf } = syntax;
  // The check compiles the patterns that are written out, so it refuses those that no object could pay for.
  meter.reset();
  if (!canBe(check(env, syntax), type)) throw new InputError(`${placeOf(undefined)}: it must give ${inWords}`);
  addCharges(root);
  const program = plan(env, root);

  return (object, now) => {
    meter.reset();
    const result = program({ object: inputOf(object), now: timestampOf(now) });
    if (meter.isExhausted) return { fault: TOO_COSTLY };
    if (isCelError(result))
      return {
        fault: `${HARMLESS.test(result.message) ? result.message : 'a value does not fit'}, at ${placeOf(result.exprId)}`,
      };
    const parsed = schema.safeParse(result);
    return parsed.success
      ? { value: parsed.data }
      : { fault: `it gave ${nameOfType(result)}, and must give ${inWords}` };
  };
}

function nameOfType(value: CelValue): string {
  return `a value of type ${celType(value).name}`;
}

/** Several expressions look at one object. */
const inputs = new WeakMap<object, CelInput>();

function inputOf(object: object): CelInput {
  const input = inputs.get(object) ?? fromJson(object, 0);
  inputs.set(object, input);
  return input;
}

/** Whole numbers become integers, as in Kubernetes's own CEL. As a `Map`, no key of an object means anything to the library. */
function fromJson(value: unknown, depth: number): CelInput {
  if (typeof value === 'number') return Number.isInteger(value) ? BigInt(value) : value;
  if (typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value !== 'object' || value === null || depth > MOST_DEPTH) return null;
  if (Array.isArray(value)) return value.map((item: unknown) => fromJson(item, depth + 1));
  return new Map(Object.entries(value).map(([key, inner]) => [key, fromJson(inner, depth + 1)]));
}

function timestampOf(ms: number): CelInput {
  const timestamp = { $typeName: TIMESTAMP, seconds: BigInt(Math.floor(ms / SECOND)), nanos: 0 };
  return timestamp;
}
