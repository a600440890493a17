import { advice, command, type Advice } from '../base/advice.ts';
import { compareText, groupBy, unique } from '../base/collections.ts';
import { human, SECOND } from '../base/duration.ts';
import { type Problem } from '../base/problem.ts';
import { shorten } from '../base/text.ts';
import { shortArn } from '../contract/cluster.ts';
import { describePause } from '../contract/holds.ts';
import {
  OUTCOMES,
  type Action,
  type ClusterReport,
  type ClusterStatus,
  type Report,
  type Totals,
} from '../contract/report.ts';
import { adviceFor } from './advice.ts';
import { formatCount, plural } from './counts.ts';
import { countsOf, describeCounts, wordsFor } from './fates.ts';
import type { Style } from './terminal.ts';

// What a report says in sum, worded once for every format.

export const STATUS_STYLES: Readonly<Record<ClusterStatus, Style>> = {
  ok: 'good',
  partial: 'bad',
  failed: 'bad',
  paused: 'warn',
  skipped: 'dim',
};

export const RESUME = 'kubesweep resume';

const STATUS_ORDER: readonly ClusterStatus[] = ['failed', 'partial', 'paused', 'skipped', 'ok'];
const NAMES_SHOWN = 5;
const LONGEST_QUOTE = 120;

/** A cluster's report, under a name that no other in the run has. */
export type NamedCluster = ClusterReport & { label: string };

export interface SharedProblem extends Problem {
  /** Labels. Empty for a problem of the run itself. */
  clusters: string[];
}

/** As much of a report, or of any other answer about clusters, as tells what went wrong. */
export interface Troubles extends Pick<Report, 'errors' | 'warnings'> {
  clusters: readonly (Pick<ClusterReport, 'name' | 'arn' | 'context' | 'errors' | 'warnings' | 'reason'> & {
    status?: ClusterStatus;
  })[];
}

export function namedClusters<C extends Pick<ClusterReport, 'name' | 'arn'>>({
  clusters,
}: {
  clusters: readonly C[];
}): (C & { label: string })[] {
  const byName = groupBy(clusters, ({ name }) => name);
  return clusters.map((cluster) => {
    const { name, arn } = cluster;
    return { ...cluster, label: arn === undefined || byName.get(name)?.length === 1 ? name : shortArn(arn) };
  });
}

/** The worst first, then the busiest. */
export function byConcern(a: ClusterReport, b: ClusterReport): number {
  return STATUS_ORDER.indexOf(a.status) - STATUS_ORDER.indexOf(b.status) || sumOf(b.totals) - sumOf(a.totals);
}

/** Each problem once, however many clusters have it. Its fix has the commands for the first few of them, or for `all`. */
export function problemsOf(report: Troubles, kind: 'errors' | 'warnings', all = false): SharedProblem[] {
  const found = namedClusters(report).flatMap((cluster) =>
    cluster[kind].map((problem) => ({ problem, label: cluster.label, fix: adviceFor(cluster, problem) })),
  );
  const shared = groupBy(found, ({ problem }) => JSON.stringify([problem.message, problem.hint]));
  return [
    ...report[kind].map((problem) => ({ ...problem, clusters: [] })),
    ...[...shared.values()].flatMap((same) =>
      same.slice(0, 1).map(({ problem: { message } }) => ({
        message,
        ...sharedFix(same, all),
        clusters: unique(same.map(({ label }) => label)),
      })),
    ),
  ];
}

/** One hint that several clusters have: its words once, and then the commands that differ, cluster by cluster. */
export function sharedFix(fixes: readonly { label: string; fix: Advice }[], all: boolean): Advice {
  const [first, ...others] = [...groupBy(fixes, ({ fix }) => fix.hint).values()].flatMap((same) => same.slice(0, 1));
  const shown = others.slice(0, all ? undefined : NAMES_SHOWN - 1);
  let whole = first?.fix ?? {};
  for (const { label, fix } of shown) {
    const own = fix.commands?.filter((text) => !first?.fix.commands?.includes(text)) ?? [];
    whole = advice`${whole} For ${label}:`;
    for (const [at, text] of own.entries()) whole = advice`${whole} ${command(text)}${at < own.length - 1 ? ',' : '.'}`;
  }
  const rest = others.length - shown.length;
  return rest > 0 ? advice`${whole} Do the same for ${plural(rest, 'more cluster')}.` : whole;
}

/** Sums by key, the largest first. */
export function tally(counts: readonly (readonly [string, number])[]): [string, number][] {
  const sums = new Map<string, number>();
  for (const [key, count] of counts) sums.set(key, (sums.get(key) ?? 0) + count);
  return [...sums].filter(([, sum]) => sum > 0).toSorted(([a, x], [b, y]) => y - x || compareText(a, b));
}

export function sumOf(totals: Totals): number {
  return OUTCOMES.reduce((sum, outcome) => sum + totals[outcome], 0);
}

export function sumKept(clusters: readonly ClusterReport[]): number {
  return clusters.flatMap(({ kept }) => Object.values(kept)).reduce((sum, count) => sum + count, 0);
}

export function omittedOf(report: Report): number {
  return report.omittedActions ?? report.clusters.reduce((sum, { omittedActions = 0 }) => sum + omittedActions, 0);
}

export function describeOmitted(count: number): string {
  return `The report was cut to fit a limit: the totals count ${plural(count, 'more action')} than it lists.`;
}

export function actionsOf({ clusters }: Report): Action[] {
  return clusters.flatMap(({ actions }) => actions);
}

/** "3 planned, 1 on trial, 2 blocked" */
export function describeTotals(totals: Totals, actions: readonly Action[]): string {
  return describeCounts(countsOf(actions, totals));
}

export function isPlan({ clusters }: Report): boolean {
  const swept = clusters.filter(({ status }) => status !== 'skipped');
  return swept.length > 0 && swept.every(({ mode }) => mode === 'plan');
}

/** Only a run that looked everywhere may say that there is nothing to do. `quote` is given all text that is not ours. */
export function describeStatus(report: Report, quote = (text: string): string => text): string {
  const { status, totals, clusters } = report;
  if (status === 'partial') {
    const lead = isPlan(report) ? 'This is a plan: nothing was changed. It is' : 'This run is';
    return `${lead} incomplete: ${describeGaps(report, quote)}.`;
  }
  if (status === 'paused') return `Sweeping is ${describePause(report.pausedUntil)}. To go on, run: ${RESUME}`;
  if (status === 'failed') return 'Nothing could be swept.';
  const swept = clusters.filter((cluster) => cluster.status !== 'skipped');
  if (swept.length === 0) return 'No cluster was swept.';
  if (sumOf(totals) === 0)
    return swept.length < clusters.length ? 'Nothing to do in the clusters that were swept.' : 'Nothing to do.';
  if (swept.every(({ frozen }) => frozen)) return 'A freeze holds, so this is only a plan: nothing was changed.';
  if (isPlan(report)) return 'This is a plan: nothing was changed.';
  const counts = countsOf(actionsOf(report), totals);
  const left = (['blocked', 'deferred', 'planned', 'trial'] as const).filter((fate) => counts[fate] > 0);
  const words = left.map((fate) => wordsFor(fate) + (fate === 'deferred' ? describeDeferral(report, quote) : ''));
  return left.length > 0 ? `Done, but for what is ${words.join(' or ')}.` : 'Done.';
}

/** "dev failed; prod was only partly done" */
function describeGaps(report: Report, quote: (text: string) => string): string {
  const named = (wanted: ClusterStatus, one: string, many: string): string[] => {
    const labels = namedClusters(report).flatMap(({ status, label }) => (status === wanted ? label : []));
    return labels.length > 0 ? [`${quote(someOf(labels, false))} ${labels.length === 1 ? one : many}`] : [];
  };
  const gaps = [
    ...named('failed', 'failed', 'failed'),
    ...named('partial', 'was only partly done', 'were only partly done'),
    ...report.errors.slice(0, 1).map(({ message }) => quote(shorten(message, LONGEST_QUOTE))),
  ];
  return gaps.join('; ') || 'something failed or time ran out';
}

/** The commonest cause, such as " (over limits.maxChanges)". */
function describeDeferral(report: Report, quote: (text: string) => string): string {
  const details = actionsOf(report).flatMap(({ outcome, detail }) => (outcome === 'deferred' && detail) || []);
  const [[commonest] = [], ...others] = tally(details.map((detail) => [detail, 1]));
  return commonest
    ? ` (${quote(shorten(commonest, LONGEST_QUOTE))}${others.length > 0 ? ', among other causes' : ''})`
    : '';
}

/** "3 clusters: 1 failed, 2 ok" */
export function describeFleet({ clusters }: Report): string {
  const byStatus = groupBy(clusters, ({ status }) => status);
  const parts = STATUS_ORDER.flatMap((status) => {
    const count = byStatus.get(status)?.length;
    return count === undefined ? [] : [`${formatCount(count)} ${status}`];
  });
  return plural(clusters.length, 'cluster') + (clusters.length > 1 ? `: ${parts.join(', ')}` : '');
}

export function describeDuration({ durationMs }: Report): string {
  return durationMs < SECOND ? `${Math.round(durationMs)}ms` : human(durationMs);
}

export function describeAction({ message, detail, unconfirmed, along = {} }: Action): string {
  const held = tally(Object.entries(along)).map(([kind, count]) => `${formatCount(count)} ${kind}`);
  const notes = [
    held.length > 0 && `along with it: ${held.join(', ')}`,
    detail,
    unconfirmed && 'unconfirmed: the change may have been made',
  ].filter(Boolean);
  return notes.length > 0 ? `${message} (${notes.join('; ')})` : message;
}

/** "a, b, c, d, e and 7 more" */
export function someOf(names: readonly string[], all: boolean): string {
  const limit = all ? names.length : NAMES_SHOWN;
  const more = names.length - limit;
  return names.slice(0, limit).join(', ') + (more > 0 ? ` and ${formatCount(more)} more` : '');
}
