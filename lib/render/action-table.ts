import { groupBy, inTurns } from '../base/collections.ts';
import { noTotals, type Action, type Outcome } from '../contract/report.ts';
import { formatCount, plural } from './counts.ts';
import { renderNote } from './note.ts';
import { describeAction, describeTotals, OUTCOME_STYLES, type NamedCluster } from './summary.ts';
import { renderTable, type Cell } from './table.ts';
import type { Terminal } from './terminal.ts';

/** About a screenful. */
const MOST_ROWS = 40;
/** What needs a person comes first. */
const URGENCY: readonly Outcome[] = ['failed', 'blocked', 'planned', 'applied', 'deferred', 'changed', 'gone'];

export interface Extent {
  allRows: boolean;
  /** Sum up, but leave nothing out: for a plan that someone is asked to agree to. */
  allGroups?: boolean;
}

interface Row {
  cluster: string;
  action: Action;
}

interface Group extends Row {
  count: number;
}

type Column<T> = readonly [header: string, cellOf: (row: T) => Cell];

const CLUSTER: Column<Row> = ['CLUSTER', ({ cluster }) => cluster];
const NAMESPACE: Column<Row> = ['NAMESPACE', ({ action }) => action.namespace ?? '-'];
const ACTION: Column<Row> = ['ACTION', ({ action }) => action.action];
const OUTCOME: Column<Row> = [
  'OUTCOME',
  ({ action: { outcome } }) => ({ text: outcome, style: OUTCOME_STYLES[outcome] }),
];
const REASON: Column<Row> = ['REASON', ({ action }) => action.reason];
const OBJECT: Column<Row> = ['OBJECT', ({ action }) => `${action.kind}/${action.name}`];
const MESSAGE: Column<Row> = ['MESSAGE', ({ action }) => describeAction(action)];
const OWNER: Column<Row> = ['OWNER', ({ action }) => action.owner ?? '-'];
const OBJECTS: Column<Group> = ['OBJECTS', ({ action, count }) => plural(count, action.kind)];

/** Every action, or where there are many, the largest groups of like ones. */
export function renderActions(
  clusters: readonly NamedCluster[],
  terminal: Terminal,
  { allRows, allGroups }: Extent,
): string {
  const rows = clusters.flatMap(({ label, actions }) => actions.map((action) => ({ cluster: label, action })));
  if (rows.length === 0) return '';
  const place = clusters.length > 1 ? [CLUSTER, NAMESPACE] : [NAMESPACE];
  if (allRows || rows.length <= MOST_ROWS) {
    return renderColumns([...place, OBJECT, ACTION, OUTCOME, REASON, MESSAGE], rows, terminal);
  }
  // The largest group of each outcome, then the next of each, so that what is blocked never hides what will go.
  const groups = inTurns([...groupBy(groupsOf(rows).toSorted(byUrgency), ({ action }) => action.outcome).values()]);
  const most = allGroups ? groups.length : MOST_ROWS;
  const shown = groups.slice(0, most).toSorted(byUrgency);
  const table = renderColumns<Group>([...place, OWNER, OBJECTS, OUTCOME, REASON], shown, terminal);
  return table + renderNote('note:', 'dim', describeGroups(rows.length, groups.slice(most)), terminal);
}

function groupsOf(rows: readonly Row[]): Group[] {
  const groups = groupBy(rows, ({ cluster, action: { namespace, owner, kind, reason, outcome } }) =>
    JSON.stringify([cluster, namespace, owner, kind, reason, outcome]),
  );
  return [...groups.values()].flatMap((like) => like.slice(0, 1).map((first) => ({ ...first, count: like.length })));
}

function byUrgency(a: Group, b: Group): number {
  return URGENCY.indexOf(a.action.outcome) - URGENCY.indexOf(b.action.outcome) || b.count - a.count;
}

function describeGroups(actions: number, hidden: readonly Group[]): string {
  const totals = noTotals();
  for (const { action, count } of hidden) totals[action.outcome] += count;
  const rest =
    hidden.length > 0 ? ` Not shown: ${plural(hidden.length, 'more group')} (${describeTotals(totals)}).` : '';
  return `${formatCount(actions)} actions are summed up.${rest} --all-rows lists every row.`;
}

function renderColumns<T>(columns: readonly Column<T>[], rows: readonly T[], terminal: Terminal): string {
  return renderTable(
    columns.map(([header]) => header),
    rows.map((row) => columns.map(([, cellOf]) => cellOf(row))),
    terminal,
  );
}
