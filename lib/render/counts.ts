import { compareText } from '../base/collections.ts';

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** Not through `Intl`, which would add a tenth to the time that a command takes to start. */
export function formatCount(count: number): string {
  return String(count).replaceAll(/\B(?=(\d{3})+$)/g, ',');
}

export const NAMES_SHOWN = 5;

/** "a, b, c, d, e and 7 more" */
export function someOf(names: readonly string[], all: boolean): string {
  const limit = all ? names.length : NAMES_SHOWN;
  const more = names.length - limit;
  return names.slice(0, limit).join(', ') + (more > 0 ? ` and ${formatCount(more)} more` : '');
}

/** Sums by key, the largest first. */
export function tally(counts: readonly (readonly [string, number])[]): [string, number][] {
  const sums = new Map<string, number>();
  for (const [key, count] of counts) sums.set(key, (sums.get(key) ?? 0) + count);
  return [...sums].filter(([, sum]) => sum > 0).toSorted(([a, x], [b, y]) => y - x || compareText(a, b));
}
