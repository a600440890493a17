import { stringify } from 'csv-stringify/sync';
import type { Action, Report } from '../contract/report.ts';
import { rowsOf, type Row } from './rows.ts';
import { printable } from './terminal.ts';

export type CsvValue = string | number | undefined;

const FIELDS = [
  'namespace',
  'kind',
  'name',
  'action',
  'outcome',
  'trial',
  'cause',
  'reason',
  'message',
  'detail',
  'hint',
  'workload',
  'owner',
  'node',
  'since',
  'policy',
  'rule',
  'conditions',
  'unconfirmed',
  'uid',
  'undo',
] as const satisfies readonly (keyof Action)[];

export const CSV_HEADER: readonly string[] = ['cluster', ...FIELDS];

/** One line for each action, under the names that the JSON report gives its fields. */
export function renderCsv(report: Report): string {
  return toCsv(CSV_HEADER, rowsOf(report).map(csvValuesOf));
}

export function csvValuesOf({ cluster, action }: Row): string[] {
  return [cluster, ...FIELDS.map((field) => String(action[field] ?? ''))];
}

/** Each record is one line. Text that a spreadsheet would run as a formula gets a leading `'`. */
export function toCsv(header: readonly string[], rows: readonly (readonly CsvValue[])[]): string {
  const records = [header, ...rows].map((row) =>
    // A spreadsheet may trim a cell before it looks for a formula.
    row.map((value) => (typeof value === 'string' ? printable(value).trim() : value)),
  );
  // Where `;` is the separator, it would otherwise start a new cell.
  return stringify(records, { escape_formulas: true, quoted_match: ';' });
}
