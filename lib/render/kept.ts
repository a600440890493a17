import { groupBy, inTurns } from '../base/collections.ts';
import { meaningOf } from '../collectors/index.ts';
import { sumKeptCounts } from '../contract/grouping.ts';
import type { KeptCount, Report } from '../contract/report.ts';
import { someOf } from './counts.ts';

/** One reason for which objects stayed. */
export interface KeptRow {
  count: number;
  /** The collector or rule. Empty in a report of an earlier release. */
  by: string;
  reason: string;
  meaning: string;
}

const MAIN_REASONS = 8;

/** The most first. */
export function keptOf({ clusters }: Report): KeptRow[] {
  const counts = clusters.flatMap(
    ({ kept, keptBy }) => keptBy ?? Object.entries(kept).map(([reason, count]) => ({ policy: '', reason, count })),
  );
  return sumKeptCounts(counts).map((each) => {
    const { count, reason } = each;
    return { count, by: describeKeeper(each), reason, meaning: meaningOf(reason) };
  });
}

/** The collectors and rules take turns, so that thousands of running pods do not hide why one rule took nothing. */
export function mainOf(rows: readonly KeptRow[]): KeptRow[] {
  const main = new Set(inTurns([...groupBy(rows, ({ by }) => by).values()]).slice(0, MAIN_REASONS));
  return rows.filter((row) => main.has(row));
}

function describeKeeper({ policy, rules }: KeptCount): string {
  return rules ? `${rules.length === 1 ? 'rule' : 'rules'} ${someOf(rules, false)}` : policy;
}
