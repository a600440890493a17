import { groupBy } from '../base/collections.ts';
import { inline } from '../base/text.ts';
import type { Diff, SettingChange } from '../contract/diff.ts';
import type { Action } from '../contract/report.ts';
import { renderActions } from './action-table.ts';
import { plural, someOf } from './counts.ts';
import { describeChanges } from './fates.ts';
import { markdownSection, markdownTable } from './markdown-text.ts';
import { markdownActions, problemsTable } from './markdown.ts';
import { renderNote } from './note.ts';
import { renderProblems } from './report-table.ts';
import type { Row } from './rows.ts';
import { namedClusters } from './summary.ts';
import { renderTable } from './table.ts';
import { paint } from './terminal.ts';
import type { Terminal } from './terminal.ts';

const SIDES = { added: 'Only the new policy', removed: 'Only the old policy' } as const;
const MODES_TITLE = 'A scheduled run changes its mode';
/** A comment on GitHub has room for five tables of the usual size. A diff can have seven, so four get half of it. */
const SMALL_TABLE_BYTES = 6000;

interface Table {
  title: string;
  header: string[];
  rows: string[][];
}

export function renderDiff(diff: Diff, terminal: Terminal, allRows: boolean): string {
  const titled = (title: string, table: string): string =>
    table && `${paint(terminal, 'strong', `${title}:`)}\n${table}`;
  const modes = modesOf(diff).map((row) => row.map(String));
  const sections = [
    ...policyTables(diff).map(({ title, header, rows }) => {
      const columns = header.map((name, at) => ({ header: name.toUpperCase(), prose: at > 0 }));
      return titled(title, renderTable(columns, rows, terminal));
    }),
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
    ...policyTables(diff).map(({ title, header, rows }) =>
      markdownSection(title, markdownTable(header, rows, SMALL_TABLE_BYTES)),
    ),
    ...sidesOf(diff).map(({ title, rows }) => markdownSection(title, markdownActions(rows))),
    markdownSection(MODES_TITLE, markdownTable(['Cluster', 'Old', 'New', 'Changes'], modesOf(diff), SMALL_TABLE_BYTES)),
    markdownSection('Problems', problemsTable(diff)),
  ];
  return sections.filter(Boolean).join('\n');
}

/** What differs in the policies themselves, whatever the clusters hold today. */
function policyTables({ settings, rights }: Diff): Table[] {
  const settingsTable = (title: string, changes: readonly SettingChange[]): Table => {
    const where = changes.some((change) => change.where) ? ['Where'] : [];
    const rows = changes.map((change) => [
      change.key,
      ...[change.before, change.after].map((value) => (value === undefined ? 'unset' : inline(value))),
      ...where.map(() => someOf(change.where ?? ['the policy'], false)),
    ]);
    return { title, header: ['Setting', 'Old', 'New', ...where], rows };
  };
  const byWeakening = groupBy(settings, ({ weakens }) => weakens);
  const rightsRows = rights.map(({ resource, verbs, namespace, names }) => [
    resource,
    verbs.join(', '),
    names?.join(', ') ?? (namespace ? `namespace ${namespace}` : 'the whole cluster'),
  ]);
  return [
    settingsTable('Settings that weaken a protection, or let more be deleted', byWeakening.get(true) ?? []),
    settingsTable(byWeakening.has(true) ? 'Other settings' : 'Settings that change', byWeakening.get(false) ?? []),
    { title: 'Rights that only the new policy needs', header: ['Resource', 'Verbs', 'On'], rows: rightsRows },
  ].filter(({ rows }) => rows.length > 0);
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
  const weaker = diff.settings.filter(({ weakens }) => weakens).length;
  const lead = [
    ...(weaker > 0 ? [`The new policy is less careful in ${plural(weaker, 'setting')}.`] : []),
    ...(diff.rights.length > 0 ? ['Grant its new rights before you push it.'] : []),
  ];
  const isWhole = [diff, ...diff.clusters].every(({ errors }) => errors.length === 0);
  if (!isWhole) sentences.unshift('Something could not be read, so this comparison is incomplete.');
  const clusters = plural(diff.clusters.length, 'cluster');
  const same =
    lead.length > 0
      ? `Nothing that is in ${clusters} today is affected.`
      : `Both policies make the same changes in ${clusters}, as they are now.`;
  return [...lead, ...(sentences.length > 0 ? sentences : [same])].join(' ');
}
