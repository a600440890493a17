import wildcardMatch from 'wildcard-match';
import { getOrAdd } from './collections.ts';

export type Labels = Readonly<Record<string, string>>;

const compiled = new Map<string, (value: string) => boolean>();

/** Globs with `*` and `?`, against the whole value. No patterns match nothing. */
export function matchesAny(patterns: readonly string[], value: string): boolean {
  return patterns.some((pattern) => (isLiteral(pattern) ? pattern === value : matcherOf(pattern)(value)));
}

function matcherOf(pattern: string): (value: string) => boolean {
  // The library would take a backslash for an escape, and context names can hold one.
  return getOrAdd(compiled, pattern, () => wildcardMatch(pattern.replaceAll('\\', '\\\\'), { separator: false }));
}

export function isSelected(by: { include: readonly string[]; exclude: readonly string[] }, name: string): boolean {
  return matchesAny(by.include, name) && !matchesAny(by.exclude, name);
}

export function isLiteral(pattern: string): boolean {
  return !/[*?]/.test(pattern);
}

/** Every wanted label or tag is there, with exactly that value. */
export function hasAll(wanted: Labels, actual: Labels): boolean {
  return Object.entries(wanted).every(([key, value]) => actual[key] === value);
}

/** Whether some value may match both globs. It errs towards yes: of two with wildcards, only the ends are compared. */
export function mayOverlap(a: string, b: string): boolean {
  if (isLiteral(a)) return matchesAny([b], a);
  if (isLiteral(b)) return matchesAny([a], b);
  const [[startA, endA], [startB, endB]] = [fixedEnds(a), fixedEnds(b)];
  return (startA.startsWith(startB) || startB.startsWith(startA)) && (endA.endsWith(endB) || endB.endsWith(endA));
}

function fixedEnds(pattern: string): [string, string] {
  const parts = pattern.split(/[*?]/);
  return [parts[0] ?? '', parts.at(-1) ?? ''];
}

/** Whether one set of labels or tags could hold both. */
export function mayHaveBoth(a: Labels, b: Labels): boolean {
  return Object.entries(a).every(([key, value]) => !Object.hasOwn(b, key) || b[key] === value);
}
