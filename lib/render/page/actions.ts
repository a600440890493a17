import { compareText, unique } from '../../base/collections.ts';
import type { Report } from '../../contract/report.ts';
import { describeAction, describeOmitted, namedClusters, omittedOf } from '../summary.ts';
import { printable } from '../terminal.ts';
import { dataBlock, markup, type Markup } from './markup.ts';

const COLUMNS = ['cluster', 'namespace', 'object', 'action', 'outcome', 'reason', 'message'] as const;
const FILTERS = ['cluster', 'namespace', 'outcome', 'reason'] as const;

type Column = (typeof COLUMNS)[number];
/** What the script searches. It shows `owner` beneath `object`. */
type Row = Record<Column | 'owner' | 'uid', string>;

/** The table's frame and data. The script fills it a page at a time, which keeps a huge report quick. */
export function actionsSection(report: Report): Markup {
  const rows = rowsOf(report);
  const omitted = omittedOf(report);
  const columns = COLUMNS.filter((column) => column !== 'cluster' || report.clusters.length > 1);
  return markup`<section>
  <h2 id="actions" tabindex="-1">Actions</h2>
  ${omitted > 0 && markup`<p class="verdict warning">${describeOmitted(omitted)}</p>`}
  ${rows.length > 0 ? browser(columns, rows) : markup`<p class="muted">No actions are listed.</p>`}
</section>`;
}

function rowsOf(report: Report): Row[] {
  return namedClusters(report).flatMap(({ label, actions }) =>
    actions.map((action) => ({
      cluster: printable(label),
      namespace: printable(action.namespace ?? '-'),
      object: printable(`${action.kind}/${action.name}`),
      action: action.action,
      outcome: action.outcome,
      reason: printable(action.reason),
      message: printable(describeAction(action)),
      owner: printable(action.owner ?? ''),
      uid: printable(action.uid),
    })),
  );
}

function browser(columns: readonly Column[], rows: readonly Row[]): Markup {
  const headers = columns.map(
    (column) => markup`<th scope="col" data-key="${column}"><button type="button">${titleOf(column)}</button></th>`,
  );
  return markup`<noscript><p>The list of actions needs JavaScript.</p></noscript>
  <form id="filters" role="search" autocomplete="off">
    <div class="wide">
      <label for="search">Search</label>
      <input id="search" type="search" placeholder="Name, owner, uid or message">
    </div>
    ${FILTERS.filter((column) => columns.includes(column)).map((column) => filter(column, rows))}
  </form>
  <nav aria-label="Pages of actions">
    <p id="count" class="muted" role="status"></p>
    <button id="previous" type="button">Previous</button>
    <button id="next" type="button">Next</button>
  </nav>
  <div class="card"><table id="table" aria-labelledby="actions"><thead><tr>${headers}</tr></thead><tbody></tbody></table></div>
  ${dataBlock('rows', rows)}`;
}

function filter(column: Column, rows: readonly Row[]): Markup {
  const values = unique(rows.map((row) => row[column])).toSorted(compareText);
  const options = values.map((value) => markup`<option value="${value}">${value}</option>`);
  return markup`<div>
    <label for="by-${column}">${titleOf(column)}</label>
    <select id="by-${column}" name="${column}"><option value="">All</option>${options}</select>
  </div>`;
}

function titleOf(column: Column): string {
  return column.charAt(0).toUpperCase() + column.slice(1);
}
