import { DAY, Duration, HOUR, MINUTE, SECOND } from '../../base/duration.ts';
import { endOf } from '../../cluster/marks.ts';
import { timeSchema } from '../../kube/objects/fields.ts';
import type { Marked } from '../../kube/objects/meta.ts';
import type { ExpirySettings } from './settings.ts';

// Each tool's marks, read as that tool reads them.

export type Tool = ExpirySettings['marks'][number];

/** A moment, or a time to live and what it counts from. `Infinity` is never. */
export type Term = { at: number } | { ttlMs: number; from: 'creation' | 'lastWrite' };

interface MarkSyntax {
  tool: Tool;
  where: 'labels' | 'annotations';
  key: string;
  parse: (value: string) => Term | undefined;
  /** What to write in place of a value that `parse` refuses. */
  expected: string;
}

export interface Mark extends Omit<MarkSyntax, 'parse'> {
  value: string;
  /** Undefined where the value cannot be understood. */
  term: Term | undefined;
}

const DATE = /^\d{4}-\d\d-\d\d$/;
const NEVER: Term = { at: Infinity };

function moment(rfc3339: string): Term | undefined {
  const at = timeSchema.safeParse(rfc3339).data;
  // Programs write the epoch, or the year 1, for a time that was never set.
  return at === undefined || at <= 0 ? undefined : { at };
}

function ownTtl(value: string): Term | undefined {
  const ttl = Duration.parse(value.trim());
  return ttl && { ttlMs: ttl.ms, from: 'lastWrite' };
}

function ownExpires(value: string): Term | undefined {
  const at = endOf(value);
  return at === undefined ? undefined : { at };
}

function janitorTtl(value: string): Term | undefined {
  if (/^forever$/i.test(value)) return NEVER;
  const ttl = /^\d+[smhdw]$/.test(value) ? Duration.parse(value) : undefined;
  return ttl && (ttl.ms === 0 ? NEVER : { ttlMs: ttl.ms, from: 'creation' });
}

function janitorExpires(value: string): Term | undefined {
  if (DATE.test(value)) return moment(`${value}T00:00:00Z`);
  if (/^[\d-]{10}T\d\d:\d\d$/.test(value)) return moment(`${value}:00Z`);
  return /^[\d-]{10}T\d\d:\d\d:\d\dZ$/.test(value) ? moment(value) : undefined;
}

const KYVERNO_UNITS: readonly (readonly [RegExp, number])[] = [
  [/^(s|sec|seconds?)$/i, SECOND],
  [/^(m|min|minutes?)$/i, MINUTE],
  [/^(h|hr|hours?)$/i, HOUR],
  [/^(d|days?)$/i, DAY],
  [/^(w|wk|weeks?)$/i, 7 * DAY],
];

function kyvernoTtl(value: string): Term | undefined {
  const terms = /^(\d+[a-z]+)+$/i.test(value) ? [...value.matchAll(/(\d+)([a-z]+)/gi)] : [];
  const inWords = terms.map(
    ([, amount, unit = '']) => Number(amount) * (KYVERNO_UNITS.find(([name]) => name.test(unit))?.[1] ?? Number.NaN),
  );
  const ttlMs = Duration.parseGo(value)?.ms ?? (terms.length > 0 ? inWords.reduce((a, b) => a + b) : Number.NaN);
  if (!Number.isNaN(ttlMs)) return { ttlMs, from: 'creation' };
  if (DATE.test(value)) return moment(`${value}T00:00:00Z`);
  return /^[\d-]{10}T\d{6}Z$/.test(value) ? moment(value.replace(/T(\d\d)(\d\d)/, 'T$1:$2:')) : undefined;
}

const OWN_TTL = {
  tool: 'kubesweep',
  key: 'kubesweep/ttl',
  parse: ownTtl,
  expected: 'a duration such as 36h or 7d',
} as const;

const SYNTAXES: readonly MarkSyntax[] = [
  { ...OWN_TTL, where: 'labels' },
  { ...OWN_TTL, where: 'annotations' },
  {
    tool: 'kubesweep',
    where: 'annotations',
    key: 'kubesweep/expires',
    parse: ownExpires,
    expected: 'a date such as 2030-03-01, or a time with its zone such as 2030-03-01T12:00:00Z',
  },
  // Passed over in silence, it would look like a mark that works.
  {
    tool: 'kubesweep',
    where: 'labels',
    key: 'kubesweep/expires',
    parse: () => undefined,
    expected: 'an annotation, not a label',
  },
  {
    tool: 'janitor',
    where: 'annotations',
    key: 'janitor/ttl',
    parse: janitorTtl,
    expected: 'one whole number with s, m, h, d or w, or forever',
  },
  {
    tool: 'janitor',
    where: 'annotations',
    key: 'janitor/expires',
    parse: janitorExpires,
    expected: '2030-03-01, 2030-03-01T12:00 or 2030-03-01T12:00:00Z',
  },
  {
    tool: 'kyverno',
    where: 'labels',
    key: 'cleanup.kyverno.io/ttl',
    parse: kyvernoTtl,
    expected: 'a duration such as 7d, or 2030-03-01 or 2030-03-01T120000Z',
  },
];

export const EXPIRY_KEYS = SYNTAXES.map(({ key }) => key);

export function marksOn(metadata: Marked, tools: readonly Tool[]): Mark[] {
  return SYNTAXES.flatMap(({ parse, ...syntax }) => {
    const value = metadata[syntax.where][syntax.key];
    return value !== undefined && tools.includes(syntax.tool) ? { ...syntax, value, term: parse(value) } : [];
  });
}
