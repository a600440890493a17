// A pattern is priced from its text, because compiling a few kilobytes of it can already take all the memory.

const COST_OF_COMPILING = 10;
/** To ignore case, the library visits every character of a range, and one beyond ASCII can have a hundred thousand. */
const COST_OF_WIDE_RANGE = 10_000;
/** RE2 refuses a pattern whose nested counts multiply to more. */
const MOST_COPIES = 1000;

/** `{3}`, `{3,}` or `{1,3}`, and whether it may repeat more than one character. */
const COUNT = /(\)|\\E)?\{(?:\d+,)?(\d+),?\}/g;
const IGNORES_CASE = /\(\?[a-zA-Z-]*i/;
const WIDE_RANGE = /-(\\x\{|\P{ASCII})/gu;

/** Its length with every count written out, or more: a count after a group is taken to repeat all that precedes it. */
export function sizeOfPattern(pattern: string): number {
  let added = 0;
  for (const { 1: group, 2: count, index } of pattern.matchAll(COUNT)) {
    const repeated = group ? index + added : 1;
    added = Math.min(added + repeated * Math.min(Number(count), MOST_COPIES), pattern.length * MOST_COPIES);
  }
  return pattern.length + added;
}

export function costOfCompiling(pattern: string): number {
  const wideRanges = IGNORES_CASE.test(pattern) ? (pattern.match(WIDE_RANGE)?.length ?? 0) : 0;
  return sizeOfPattern(pattern) * COST_OF_COMPILING + wideRanges * COST_OF_WIDE_RANGE;
}
