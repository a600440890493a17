import { groupBy } from '../base/collections.ts';
import { human, SECOND } from '../base/duration.ts';
import { shorten } from '../base/text.ts';
import { describePause } from '../config/holds.ts';
import { shortArn } from '../contract/cluster.ts';
import {
  OUTCOMES,
  type Action,
  type ClusterReport,
  type ClusterStatus,
  type Report,
  type Totals,
} from '../contract/report.ts';
import { formatCount, plural, someOf, tally } from './counts.ts';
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
const LONGEST_QUOTE = 120;

/** A cluster's report, under a name that no other in the run has. */
export type NamedCluster = ClusterReport & { label: string };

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
  if (isPlan(report) && swept.every(({ frozen }) => frozen))
    return 'A freeze holds, so this is only a plan: nothing was changed.';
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
