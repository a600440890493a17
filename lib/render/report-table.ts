import { groupBy } from '../base/collections.ts';
import type { Report } from '../contract/report.ts';
import { renderActions, renderNextSteps, type Extent } from './action-table.ts';
import { formatCount, plural, someOf, tally } from './counts.ts';
import { countForced, countsOf, TRIAL_MEANING } from './fates.ts';
import { keptOf, mainOf } from './kept.ts';
import { renderNote } from './note.ts';
import { renderProblem } from './problem.ts';
import { rowsOf } from './rows.ts';
import { problemsOf } from './shared-problems.ts';
import type { Troubles } from './shared-problems.ts';
import {
  actionsOf,
  byConcern,
  describeDuration,
  describeFleet,
  describeOmitted,
  describeStatus,
  describeTotals,
  namedClusters,
  omittedOf,
  STATUS_STYLES,
  sumKept,
  sumOf,
} from './summary.ts';
import type { NamedCluster } from './summary.ts';
import { renderTable, type Cell } from './table.ts';
import type { Terminal } from './terminal.ts';

const MOST_CLUSTERS = 15;
const MOST_PROBLEMS = 10;

/** Ends with the problems, the totals and the status: they are what stays on the screen. */
export function renderReport(report: Report, terminal: Terminal, extent: Extent): string {
  const { allRows } = extent;
  const clusters = namedClusters(report);
  const rows = rowsOf(report);
  const sections = [
    renderActions(rows, clusters.length > 1, terminal, extent),
    renderNextSteps(rows, clusters.length > 1, terminal, extent),
    renderKept(report, terminal, allRows),
    renderClusters(clusters, terminal, allRows),
    renderSkipped(clusters, terminal, allRows) +
      renderProblems(report, 'warning', terminal, allRows) +
      renderProblems(report, 'error', terminal, allRows),
    renderEnding(report, terminal),
  ];
  return sections.filter(Boolean).join('\n');
}

/** With nothing to do, why is all there is to tell. Beside actions, the main reasons are enough. */
function renderKept(report: Report, terminal: Terminal, allRows: boolean): string {
  const kept = keptOf(report);
  if (kept.length === 0) return '';
  const shown = allRows || sumOf(report.totals) === 0 ? kept : mainOf(kept);
  const hasBy = shown.some(({ by }) => by);
  const rows = shown.map(({ count, by, reason, meaning }) => [
    formatCount(count),
    ...(hasBy ? [by] : []),
    reason,
    meaning,
  ]);
  const table = renderTable(
    ['KEPT', ...(hasBy ? [{ header: 'BY', prose: true }] : []), 'REASON', 'MEANING'],
    rows,
    terminal,
  );
  return shown.length < kept.length ? table + renderRest(kept.length - shown.length, 'reason', terminal) : table;
}

function renderClusters(clusters: readonly NamedCluster[], terminal: Terminal, allRows: boolean): string {
  const swept = clusters.filter(({ status }) => status !== 'skipped').toSorted(byConcern);
  if (clusters.length < 2 || swept.length === 0) return '';
  const shown = allRows ? swept : swept.slice(0, MOST_CLUSTERS);
  const modes = tally(swept.map(({ mode }) => [mode, 1]));
  const mixed = modes.length > 1;
  const rows = shown.map(({ label, mode, status, totals, actions }): Cell[] => [
    label,
    ...(mixed ? [mode] : []),
    { text: status, style: STATUS_STYLES[status] },
    describeTotals(totals, actions) || '-',
  ]);
  const table = renderTable(['CLUSTER', ...(mixed ? ['MODE'] : []), 'STATUS', 'ACTIONS'], rows, terminal);
  if (shown.length === swept.length) return table;
  const rest = renderRest(swept.length - shown.length, 'cluster', terminal);
  const byMode = modes.map(([mode, count]) => `${formatCount(count)} ${mode}`).join(', ');
  return table + rest + (mixed ? renderNote('modes:', 'dim', byMode, terminal) : '');
}

function renderSkipped(clusters: readonly NamedCluster[], terminal: Terminal, allRows: boolean): string {
  const skipped = clusters.filter(({ status }) => status === 'skipped');
  const notes = [...groupBy(skipped, ({ reason }) => reason ?? 'no reason given')].map(([reason, same]) => {
    const labels = same.map(({ label }) => label);
    return renderNote('skipped:', 'warn', `${someOf(labels, allRows)}: ${reason}`, terminal);
  });
  return firstOf(notes, 'reason', terminal, allRows);
}

export function renderProblems(
  report: Troubles,
  label: 'error' | 'warning',
  terminal: Terminal,
  allRows: boolean,
): string {
  const notes = problemsOf(report, `${label}s`, allRows).map(({ clusters, message, ...fix }) => {
    const where = clusters.length > 0 ? `${someOf(clusters, allRows)}: ` : '';
    return renderProblem(label, { message: where + message, ...fix }, terminal);
  });
  return firstOf(notes, label, terminal, allRows);
}

function firstOf(notes: readonly string[], noun: string, terminal: Terminal, allRows: boolean): string {
  if (allRows || notes.length <= MOST_PROBLEMS) return notes.join('');
  return notes.slice(0, MOST_PROBLEMS).join('') + renderRest(notes.length - MOST_PROBLEMS, noun, terminal);
}

function renderRest(count: number, noun: string, terminal: Terminal): string {
  return renderNote('note:', 'dim', `Not shown: ${plural(count, `more ${noun}`)}. --all-rows lists them.`, terminal);
}

function renderEnding(report: Report, terminal: Terminal): string {
  const omitted = omittedOf(report);
  const kept = sumKept(report.clusters);
  const actions = actionsOf(report);
  const forced = countForced(actions);
  const totals = `${describeTotals(report.totals, actions) || 'no actions'}; ${formatCount(kept)} kept`;
  return [
    omitted > 0 ? renderNote('note:', 'warn', describeOmitted(omitted), terminal) : '',
    countsOf(actions).trial > 0 ? renderNote('trial:', 'dim', TRIAL_MEANING, terminal) : '',
    renderNote('run:', 'strong', `${describeFleet(report)}, in ${describeDuration(report)}`, terminal),
    renderNote('total:', 'strong', totals, terminal),
    forced > 0 ? renderNote('forced:', 'warn', `the total includes ${plural(forced, 'forced delete')}`, terminal) : '',
    renderNote(`${report.status}:`, STATUS_STYLES[report.status], describeStatus(report), terminal),
  ].join('');
}
