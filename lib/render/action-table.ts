import { unique } from '../base/collections.ts';
import { causeOf, workloadOf } from '../contract/grouping.ts';
import type { Action } from '../contract/report.ts';
import { formatCount, plural, someOf } from './counts.ts';
import { countsOf, describeCounts, describeFate, fateOf, isForced, showsUndo, type Fate } from './fates.ts';
import { renderNote } from './note.ts';
import { renderHint } from './problem.ts';
import { blockedOf, describeObject, fairly, nextStepOf, objectOf, summed } from './rows.ts';
import type { Group, Row } from './rows.ts';
import { describeAction } from './summary.ts';
import { renderFields, wholeOrBrief, type Field } from './table.ts';
import type { Style, Terminal } from './terminal.ts';

/** About a screenful. */
const MOST_ROWS = 40;
const MOST_NEXT_STEPS = 20;

const FATE_STYLES: Readonly<Record<Fate, Style | undefined>> = {
  planned: undefined,
  applied: 'good',
  trial: 'dim',
  gone: 'dim',
  changed: 'dim',
  deferred: 'warn',
  blocked: 'warn',
  failed: 'bad',
};

export interface Extent {
  allRows: boolean;
  /** Sum up, but leave nothing out: for a plan that someone is asked to agree to. */
  allGroups?: boolean;
}

const CLUSTER: Field<Row> = { header: 'CLUSTER', cellOf: ({ cluster }) => cluster };
const NAMESPACE: Field<Row> = { header: 'NAMESPACE', cellOf: ({ action }) => action.namespace ?? '-' };
const ACTION: Field<Row> = {
  header: 'ACTION',
  cellOf: ({ action }) => ({ text: action.action, style: isForced(action) ? 'bad' : undefined }),
};
const OUTCOME: Field<Row> = {
  header: 'OUTCOME',
  cellOf: ({ action }) => ({ text: describeFate(action), style: FATE_STYLES[fateOf(action)] }),
};

const UNDO: Field<Row> = {
  header: 'UNDO',
  cellOf: ({ action: { undo = '-' } }) => ({ text: undo, style: undo === 'full' ? undefined : 'dim' }),
};

const WHAT: readonly Field<Row>[] = [
  { header: 'OBJECT', cellOf: ({ action }) => objectOf(action) },
  ACTION,
  OUTCOME,
  UNDO,
];

const OF_A_ROW: readonly Field<Row>[] = [
  ...WHAT,
  { header: 'REASON', optional: true, cellOf: ({ action }) => action.reason },
  { header: 'MESSAGE', prose: true, cellOf: ({ action }) => describeAction(action) },
];

const OF_A_BRIEF_ROW: readonly Field<Row>[] = [
  ...WHAT,
  { header: 'REASON', prose: true, cellOf: ({ action }) => describeBriefly(action) },
];

const OF_A_GROUP: readonly Field<Group>[] = [
  { header: 'WORKLOAD', cellOf: ({ action }) => workloadOf(action) ?? '-' },
  { header: 'OBJECTS', cellOf: ({ action, rows }) => plural(rows.length, action.kind) },
  ACTION,
  OUTCOME,
  UNDO,
  { header: 'CAUSE', prose: true, cellOf: ({ action }) => causeOf(action) },
];

/** Every action, or where there are many, all forced deletes and then the largest groups of the others. */
export function renderActions(rows: readonly Row[], withCluster: boolean, terminal: Terminal, extent: Extent): string {
  if (rows.length === 0) return '';
  const place = withCluster ? [CLUSTER, NAMESPACE] : [NAMESPACE];
  const listed = (some: readonly Row[]): string => {
    const whole = renderRows([...place, ...OF_A_ROW], some, terminal);
    if (extent.allRows) return whole;
    return wholeOrBrief(whole, some.length, () => ({
      table: renderRows([...place, ...briefFields(some)], some, terminal),
      note: renderNote('note:', 'dim', 'Shortened to fit. --all-rows gives each message.', terminal),
    }));
  };
  const grouped = (some: readonly Group[]): string => renderRows<Group>([...place, ...OF_A_GROUP], some, terminal);
  if (extent.allRows || rows.length <= MOST_ROWS) return listed(rows);

  const forced = rows.filter(({ action }) => isForced(action));
  const groups = summed(rows.filter(({ action }) => !isForced(action)));
  const hidden = new Set(extent.allGroups ? [] : fairly(groups).slice(MOST_ROWS));
  const tables = [
    forced.length <= MOST_ROWS ? listed(forced) : grouped(summed(forced)),
    grouped(groups.filter((group) => !hidden.has(group))),
  ];
  const note = renderNote('note:', 'dim', describeGroups(rows.length, [...hidden]), terminal);
  return tables.filter(Boolean).join('\n') + note;
}

/** What is blocked, by name, with each next step once. */
export function renderNextSteps(
  rows: readonly Row[],
  withCluster: boolean,
  terminal: Terminal,
  extent: Extent,
): string {
  const groups = blockedOf(rows);
  const shown = extent.allRows || rows.length <= MOST_ROWS ? groups : groups.slice(0, MOST_NEXT_STEPS);
  const notes = shown.map((group) => {
    const names = someOf(
      group.rows.map((row) => describeObject(row, withCluster)),
      extent.allRows,
    );
    return renderNote('blocked:', 'warn', names, terminal) + renderHint('   next:', nextStepOf(group), terminal);
  });
  const rest = `Not shown: ${plural(groups.length - shown.length, 'more next step')}. --all-rows lists them.`;
  return notes.join('') + (shown.length < groups.length ? renderNote('note:', 'dim', rest, terminal) : '');
}

/** A column that says the same in every row is not worth a second line. */
function briefFields(rows: readonly Row[]): readonly Field<Row>[] {
  const levels = unique(rows.flatMap(({ action }) => action.undo ?? []));
  return OF_A_BRIEF_ROW.filter((field) => field !== UNDO || levels.length > 1);
}

/** The cause in place of the message, but for an action that needs a second look. */
function describeBriefly(action: Action): string {
  const needsLook = isForced(action) || action.outcome === 'blocked' || action.outcome === 'failed';
  return describeAction(needsLook ? action : { ...action, message: causeOf(action) });
}

function describeGroups(actions: number, hidden: readonly Group[]): string {
  const counts = describeCounts(countsOf(hidden.flatMap(({ rows }) => rows.map(({ action }) => action))));
  const rest = hidden.length > 0 ? ` Not shown: ${plural(hidden.length, 'more group')} (${counts}).` : '';
  return `${formatCount(actions)} actions are summed up.${rest} --all-rows lists every row.`;
}

function renderRows<T extends Row>(all: readonly Field<T>[], rows: readonly T[], terminal: Terminal): string {
  if (rows.length === 0) return '';
  const fields = showsUndo(rows.map(({ action }) => action)) ? all : all.filter((field) => field !== UNDO);
  return renderFields(fields, rows, terminal);
}
