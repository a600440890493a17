import { compareText, mapValues } from '../../base/collections.ts';
import { causeOf } from '../../contract/grouping.ts';
import type { Report } from '../../contract/report.ts';
import { piecesOf } from '../advice.ts';
import { tally } from '../counts.ts';
import { CSV_HEADER, csvValuesOf, toCsv } from '../csv.ts';
import { fateOf, FATES, isForced, showsUndo } from '../fates.ts';
import { nextStepOf, objectOf, URGENCY, type Row } from '../rows.ts';
import { describeAction, describeOmitted, namedClusters, omittedOf } from '../summary.ts';
import { printable } from '../terminal.ts';
import { dataBlock, markup, type Markup } from './markup.ts';
import { noRowsNotes } from './no-rows.ts';
import { FATE_WORDS, FILTERS, namespaceLabel, workloadLabel, type Filter } from './words.ts';

const COLUMNS = ['cluster', 'namespace', 'object', 'action', 'outcome', 'cause', 'message'] as const;
/** A list offers the commonest values. A search or an address finds the others. */
const MOST_OPTIONS = 500;

/** One action as `assets/browse.js` takes it. */
type Entry = Record<Filter | (typeof COLUMNS)[number] | 'name' | 'uid', string> & {
  isForced: boolean;
  /** Shown in small beneath a column's value. */
  notes: Record<string, string>;
  /** The next step, as prose and code in turn. */
  hint: string[];
};

/** The table's frame and data. The script fills it a page at a time, which keeps a huge report quick. */
export function actionsSection(report: Report, rows: readonly Row[]): Markup {
  const omitted = omittedOf(report);
  return markup`<section id="browser">
  <h2 id="actions" tabindex="-1">Actions</h2>
  ${omitted > 0 && markup`<p class="verdict warning">${describeOmitted(omitted)}</p>`}
  ${rows.length > 0 ? browser(report, rows) : markup`<p class="muted">No actions are listed.</p>`}
</section>`;
}

function browser(report: Report, rows: readonly Row[]): Markup {
  const { clusters, runId } = report;
  const urgency = ({ action }: Row): number => (isForced(action) ? -1 : URGENCY.indexOf(fateOf(action)));
  const ordered = rows.toSorted((a, b) => urgency(a) - urgency(b));
  const entries = ordered.map(entryOf);
  const isShown = (key: string): boolean => key !== 'cluster' || clusters.length > 1;
  const headers = COLUMNS.filter(isShown).map(
    (column) => markup`<th scope="col" data-key="${column}"><button type="button">${titleOf(column)}</button></th>`,
  );
  return markup`<noscript><p>The list of actions needs JavaScript.</p></noscript>
  <form id="filters" role="search" autocomplete="off">
    <div class="wide">
      <label for="search">Search</label>
      <input id="search" name="search" type="search" placeholder="namespace/name, or any words in a row">
    </div>
    ${FILTERS.filter(isShown).map((key) => filter(key, entries, report))}
  </form>
  <div id="results">
    <nav aria-label="Pages of actions">
      <p id="count" role="status"></p>
      <button id="clear" type="button">Clear filters</button>
      <button id="download" type="button" data-file="kubesweep-${runId}.csv">Download CSV</button>
      <button id="previous" type="button">Previous</button>
      <button id="next" type="button">Next</button>
    </nav>
    <div class="card"><table id="table" aria-labelledby="actions"><thead><tr>${headers}</tr></thead><tbody></tbody></table></div>
    ${noRowsNotes(report)}
  </div>
  ${dataBlock('rows', entries)}
  ${dataBlock(
    'outcomes',
    mapValues(FATE_WORDS, ({ label }) => label),
  )}
  ${dataBlock('csv', toCsv(CSV_HEADER, ordered.map(csvValuesOf)))}`;
}

function entryOf(row: Row): Entry {
  const { cluster, action } = row;
  const cause = causeOf(action);
  const workload = workloadLabel(action);
  const isBlocked = action.outcome === 'blocked';
  const notes = {
    object: workload,
    action: showsUndo([action]) ? `undo: ${action.undo}` : '',
    message: action.node ? `on ${action.node}` : '',
    outcome: isBlocked && action.trial ? 'on trial' : '',
    cause: cause.includes(action.reason) ? '' : action.reason,
  };
  return {
    cluster: printable(cluster),
    namespace: printable(namespaceLabel(action)),
    object: printable(objectOf(action)),
    name: printable(action.name),
    uid: printable(action.uid),
    workload: printable(workload),
    action: action.action,
    outcome: fateOf(action),
    cause: printable(cause),
    message: printable(describeAction(action)),
    isForced: isForced(action),
    notes: mapValues(notes, printable),
    hint: isBlocked ? piecesOf(nextStepOf(row)).map(printable) : [],
  };
}

function filter(key: Filter, entries: readonly Entry[], report: Report): Markup {
  // A cluster with no rows is offered too, so that the page can say why it has none.
  const clusters = key === 'cluster' ? namedClusters(report).map(({ label }) => printable(label)) : [];
  const values = tally([...entries.map((entry) => entry[key]), ...clusters].map((value) => [value, 1]))
    .slice(0, MOST_OPTIONS)
    .map(([value]) => value);
  const options =
    key === 'outcome'
      ? FATES.filter((fate) => values.includes(fate)).map((fate) => option(fate, FATE_WORDS[fate].label))
      : values.toSorted(compareText).map((value) => option(value, value));
  return markup`<div>
    <label for="by-${key}">${titleOf(key)}</label>
    <select id="by-${key}" name="${key}">${option('', 'All')}${options}</select>
  </div>`;
}

function option(value: string, label: string): Markup {
  return markup`<option value="${value}">${label}</option>`;
}

function titleOf(key: string): string {
  return key.charAt(0).toUpperCase() + key.slice(1);
}
