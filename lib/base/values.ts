import { distance } from 'fastest-levenshtein';
import * as z from 'zod';
import { isRecord } from './collections.ts';
import { Duration, DURATION_SYNTAX } from './duration.ts';
import type { DurationOrDisabled } from './duration.ts';
import { shorten } from './text.ts';

// Documents are parsed with every scalar as text, so that `012345678901` and `1e3` stay as typed.
// The schemas here give each its type. An editor reads the same file with YAML's own types, and sees numbers, booleans
// and null where we see text or nothing, so each schema's `meta` tells the JSON Schema which of those it takes.

/** The numbers that a text may look like. */
export interface Numbers {
  minimum: number;
  maximum: number;
}

/** The error option for a schema: what it takes, and what it got. */
export function expected(what: string): { error: (issue: { input?: unknown }) => string } {
  return { error: ({ input }) => `expected ${what}, but found ${quote(input)}` };
}

function quote(input: unknown): string {
  if (input === undefined || input === null || input === '') return 'nothing';
  if (typeof input === 'object') return Array.isArray(input) ? 'a list' : 'a map';
  return shorten(JSON.stringify(input), 60);
}

function suggestion(typed: string, known: readonly string[]): string | undefined {
  const lower = typed.toLowerCase();
  const away = (key: string): number => distance(lower, key.toLowerCase());
  // Two swapped letters are two edits, as many as turn one short word into another.
  const isSwap = (key: string): boolean => away(key) === 2 && lettersOf(key) === lettersOf(typed);
  return known
    .filter((key) => away(key) <= Math.max(1, key.length / 4) || isSwap(key))
    .toSorted((a, b) => away(a) - away(b))[0];
}

function lettersOf(key: string): string {
  return key.toLowerCase().split('').toSorted().join('');
}

/** A map with fixed keys. Its error has one line for each unknown key. */
export function mapOf<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape);
  const describe = (key: string): string => {
    const meant = suggestion(key, known);
    return `unknown key; ${meant ? `did you mean "${meant}"?` : `the keys here are ${known.join(', ')}`}`;
  };
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? issue.keys.map(describe).join('\n')
        : expected(`a map with keys such as ${known.slice(0, 3).join(', ')}`).error(issue),
  });
}

/** A map that may be absent or, as `pods:` is, empty. */
export function section<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodType<z.output<z.ZodObject<Shape, z.core.$strict>>> {
  return z.preprocess((input) => input ?? {}, mapOf(shape).meta({ type: ['object', 'null'] })).prefault({});
}

/** A list that must be spelt out: an empty `include:` could mean nothing, or the default of everything. */
export function list<T>(item: z.ZodType<T>): z.ZodArray<z.ZodType<T>> {
  return z.array(item, expected('a list such as [a, b], or [] for none'));
}

/** A list whose default is empty, so an empty key is not ambiguous. */
export function emptyByDefault<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z.preprocess((input) => input ?? [], list(item).meta({ type: ['array', 'null'] })).prefault([]);
}

function trimmed(input: unknown): unknown {
  return typeof input === 'string' ? input.trim() : input;
}

export function text(pattern: RegExp, what: string, numbers?: Numbers): z.ZodType<string> {
  const asText = (input: unknown): unknown => (typeof input === 'number' ? String(input) : trimmed(input));
  return z.preprocess(
    asText,
    z
      .string(expected(what))
      .regex(pattern, expected(what))
      .meta({ type: ['string', 'number'], ...numbers }),
  );
}

/** Matching time grows with the power of the number of stars. */
const MOST_STARS = 5;

export function glob(pattern: RegExp, what: string, numbers?: Numbers): z.ZodType<string> {
  return text(pattern, `${what}, with * and ? as wildcards`, numbers).refine(
    (value) => value.split('*').length - 1 <= MOST_STARS,
    `a pattern may hold at most ${MOST_STARS} stars`,
  );
}

/** One of some words, in any letter case. */
export function word<const Words extends readonly string[]>(words: Words): z.ZodType<Words[number]> {
  const canonical = (input: unknown): unknown =>
    words.find((known) => typeof input === 'string' && known.toLowerCase() === input.trim().toLowerCase()) ?? input;
  return z.preprocess(canonical, z.enum(words, expected(words.join(' or '))));
}

export const flag: z.ZodType<boolean> = z.preprocess(
  (input) => (typeof input === 'string' && /^\s*(true|false)\s*$/i.test(input) ? /true/i.test(input) : input),
  z.boolean(expected('true or false')),
);

function numeric(input: unknown): unknown {
  if (typeof input !== 'string') return input;
  if (/^\s*disabled\s*$/i.test(input)) return 'disabled';
  // To half the world, 1.000 is a thousand.
  if (/^\s*[1-9]\d{0,2}\.000\s*$/.test(input)) return input;
  return /^\s*-?\d+(\.\d+)?(e[+-]?\d+)?\s*$/i.test(input) ? Number(input) : input;
}

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): z.ZodType<number> {
  const range = most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`;
  const error = expected(`a whole number ${range}`);
  return z.preprocess(numeric, z.int(error).min(least, error).max(most, error));
}

function numberOrDisabled(
  number: (error: ReturnType<typeof expected>) => z.ZodNumber,
  what: string,
): z.ZodType<number | 'disabled'> {
  const error = expected(`${what}, or disabled`);
  return z.preprocess(numeric, z.union([number(error), z.literal('disabled')], error));
}

export const countOrDisabled = numberOrDisabled((error) => z.int(error).min(0, error), 'a whole number of 0 or more');
export const rateOrDisabled = numberOrDisabled((error) => z.number(error).positive(error), 'a number above 0');

/** The one duration that needs no unit. */
const ZERO: Numbers = { minimum: 0, maximum: 0 };
const A_DURATION = 'a duration with a unit and no minus sign, such as 90s, 1h30m or 7d';

function toDuration(value: string, context: z.RefinementCtx): Duration {
  const parsed = Duration.parse(value);
  if (!parsed) context.addIssue({ code: 'custom', message: 'this duration is longer than 292 years' });
  return parsed ?? z.NEVER;
}

export const duration: z.ZodType<Duration> = text(new RegExp(`^${DURATION_SYNTAX}$`), A_DURATION, ZERO).transform(
  toDuration,
);

export const durationOrDisabled: z.ZodType<DurationOrDisabled> = z
  .preprocess(
    (input) => (numeric(input) === 'disabled' ? 'disabled' : input),
    text(new RegExp(`^(${DURATION_SYNTAX}|disabled)$`), `${A_DURATION}, or disabled`, ZERO),
  )
  .transform((value, context) => (value === 'disabled' ? value : toDuration(value, context)));

export const timeout = durationOrDisabled.refine(
  (value) => value === 'disabled' || value.ms > 0,
  'a timeout must be above 0; write disabled for none',
);

/** Labels or tags, compared exactly. Spelt out, since a selector that was left empty would match everything. */
export const pairs: z.ZodType<Record<string, string>> = z.preprocess(
  (input, context) => {
    // zod drops this key from a record, and the selector would be wider without it.
    if (isRecord(input) && Object.hasOwn(input, '__proto__')) {
      context.addIssue({ code: 'custom', path: ['__proto__'], message: 'this key cannot be matched; use another' });
    }
    return input;
  },
  z.record(
    z.string(),
    z.string(expected('a value, or "" for the empty one')).meta({ type: ['string', 'number', 'boolean'] }),
    expected('a map such as {team: shop}'),
  ),
);

/** Pairs whose default is none, so an empty key is not ambiguous. */
export const noPairsByDefault: z.ZodType<Record<string, string>> = z
  .preprocess((input) => input ?? {}, pairs.meta({ type: ['object', 'null'] }))
  .prefault({});
