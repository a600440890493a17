import type { Diff } from '../contract/diff.ts';
import type { Action } from '../contract/report.ts';
import { renderActions } from './action-table.ts';
import { plural } from './counts.ts';
import { describeChanges } from './fates.ts';
import { markdownTable } from './markdown-text.ts';
import { markdownActions, problemsTable, section } from './markdown.ts';
import { renderNote } from './note.ts';
import { renderProblems } from './report-table.ts';
import type { Row } from './rows.ts';
import { namedClusters } from './summary.ts';
import { renderTable } from './table.ts';
import { paint } from './terminal.ts';
import type { Terminal } from './terminal.ts';

const SIDES = { added: 'Only the new policy', removed: 'Only the old policy' } as const;
const MODES_TITLE = 'A scheduled run changes its mode';

export function renderDiff(diff: Diff, terminal: Terminal, allRows: boolean): string {
  const titled = (title: string, table: string): string =>
    table && `${paint(terminal, 'strong', `${title}:`)}\n${table}`;
  const modes = modesOf(diff).map((row) => row.map(String));
  const sections = [
    ...sidesOf(diff).map(({ title, rows }) =>
      titled(title, renderActions(rows, diff.clusters.length > 1, terminal, { allRows })),
    ),
    modes.length > 0 && titled(MODES_TITLE, renderTable(['CLUSTER', 'OLD', 'NEW', 'CHANGES'], modes, terminal)),
    renderProblems(diff, 'warning', terminal, allRows) + renderProblems(diff, 'error', terminal, allRows),
    renderNote('diff:', 'strong', summaryOf(diff), terminal),
  ];
  return sections.filter(Boolean).join('\n');
}

/** Fits a pull request comment. */
export function renderDiffMarkdown(diff: Diff): string {
  const sections = [
    `### kubesweep diff\n\n${summaryOf(diff)}\n`,
    ...sidesOf(diff).map(({ title, rows }) => section(title, markdownActions(rows))),
    section(MODES_TITLE, markdownTable(['Cluster', 'Old', 'New', 'Changes'], modesOf(diff))),
    section('Problems', problemsTable(diff)),
  ];
  return sections.filter(Boolean).join('\n');
}

function sidesOf(diff: Diff): { title: string; rows: Row[] }[] {
  return (['added', 'removed'] as const).map((side) => {
    const rows = namedClusters(diff).flatMap((cluster) =>
      cluster[side].map((action) => ({ cluster: cluster.label, action })),
    );
    return { title: `${SIDES[side]} ${describeSide(rows.map(({ action }) => action))}`, rows };
  });
}

/** No apply makes a change that is on trial, so those are counted apart. */
function describeSide(actions: readonly Action[]): string {
  const made = actions.filter(({ trial }) => !trial);
  const tried = actions.filter(({ trial }) => trial);
  return [
    ...(made.length > 0 ? [`makes ${describeChanges(made)}`] : []),
    ...(tried.length > 0 ? [`has ${describeChanges(tried)} on trial`] : []),
  ].join(' and ');
}

function modesOf(diff: Diff): (string | number)[][] {
  return namedClusters(diff).flatMap(({ label, mode }) =>
    mode ? [[label, mode.before, mode.after, mode.changes]] : [],
  );
}

function summaryOf(diff: Diff): string {
  const modes = modesOf(diff).length;
  const aborting = diff.clusters.filter(({ startsToAbort }) => startsToAbort).length;
  const sentences = [
    ...(aborting > 0
      ? [`The new policy finds more than limits.abortAbove in ${plural(aborting, 'cluster')}, and would block it all.`]
      : []),
    ...sidesOf(diff).flatMap(({ title, rows }) => (rows.length > 0 ? `${title}.` : [])),
    ...(modes > 0 ? [`The mode differs in ${plural(modes, 'cluster')}.`] : []),
  ];
  const isWhole = [diff, ...diff.clusters].every(({ errors }) => errors.length === 0);
  if (!isWhole) return ['Something could not be read, so this comparison is incomplete.', ...sentences].join(' ');
  return (
    sentences.join(' ') ||
    `Both policies make the same changes in ${plural(diff.clusters.length, 'cluster')}, as they are now.`
  );
}
