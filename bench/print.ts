import { renderTable } from '../lib/render/table.ts';

const MB = 1_000_000;

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}

export const inSeconds = (seconds: number): string => `${seconds.toFixed(2)} s`;
export const inMegabytes = (bytes: number): string => `${(bytes / MB).toFixed(bytes < 20 * MB ? 1 : 0)} MB`;
export const asRatio = (ratio: number): string => `${ratio.toFixed(2)}x`;

/** The median, and the lowest and highest. */
export function withSpread(values: readonly number[], format: (value: number) => string): string {
  return `${format(median(values))} (${Math.min(...values).toFixed(2)} to ${Math.max(...values).toFixed(2)})`;
}

export function printTable(title: string, header: string[], rows: string[][]): void {
  console.log(`\n${title}\n${renderTable(header, rows, { width: undefined, color: false }).trimEnd()}`);
}
