import stringWidth from 'fast-string-width';
import { GAP, layOut, type Measured } from './table-layout.ts';
import { paint, printable, wrap, type Style, type Terminal } from './terminal.ts';

export type Cell = string | { text: string; style?: Style | undefined };

/** Unless it says otherwise, a column holds names: each of its cells is shown whole, on one line. */
export interface Column {
  header: string;
  /** Its cells may be wrapped, at spaces only. */
  prose?: boolean;
  /** It may be left out of a narrow terminal. */
  optional?: boolean;
}

/** A column, and what it shows of each row. */
export interface Field<T> extends Column {
  cellOf: (row: T) => Cell;
}

interface Text {
  text: string;
  style: Style | undefined;
}

/**
 * Aligned columns that never break a name. Where they do not fit the terminal, prose wraps, optional columns go, and
 * the rest of a row moves to an indented line. A bare header stands for a column of names or, if last, of prose.
 */
export function renderTable(
  headers: readonly (string | Column)[],
  rows: readonly (readonly Cell[])[],
  terminal: Terminal,
): string {
  const columns = headers.map((header, index): Column =>
    typeof header === 'string' ? { header, prose: index === headers.length - 1 } : header,
  );
  const heading = columns.map(({ header }): Cell => ({ text: header, style: 'strong' }));
  const table = [heading, ...rows].map((row) => row.map(textOf));
  const layout = layOut(
    columns.map((column, index) => measure(column, index, table)),
    terminal.width ?? Infinity,
  );
  const lines = table.flatMap((row) =>
    pulledUp(layout, row, terminal.width ?? Infinity).flatMap((side, at) => linesOf(row, side, at > 0, terminal)),
  );
  return lines.map((line) => `${line}\n`).join('');
}

export function renderFields<T>(fields: readonly Field<T>[], rows: readonly T[], terminal: Terminal): string {
  const cells = rows.map((row) => fields.map(({ cellOf }) => cellOf(row)));
  return renderTable(fields, cells, terminal);
}

/** The whole table where most of its rows take one line each. Otherwise the brief one, if that is shorter. */
export function wholeOrBrief(whole: string, rows: number, brief: () => { table: string; note: string }): string {
  const heightOf = (table: string): number => table.split('\n').length - 2;
  if (heightOf(whole) < rows * 1.5) return whole;
  const { table, note } = brief();
  return heightOf(table) < heightOf(whole) ? table + note : whole;
}

/** Prose that the layout puts beneath the rows stays beside a row that has room for its own. */
function pulledUp(layout: Measured[][], row: readonly Text[], room: number): Measured[][] {
  const [first = [], [prose, ...others] = []] = layout;
  if (layout.length !== 2 || !prose?.prose || others.length > 0) return layout;
  const left = first.reduce((rest, { width }) => rest - width - GAP.length, room);
  return stringWidth(row[prose.index]?.text ?? '') <= left
    ? [[...first, { ...prose, width: Math.max(left, 0) }]]
    : layout;
}

function textOf(cell: Cell): Text {
  return typeof cell === 'string'
    ? { text: printable(cell), style: undefined }
    : { text: printable(cell.text), style: cell.style };
}

function measure({ prose = false, optional = false }: Column, index: number, table: readonly Text[][]): Measured {
  const texts = table.map((row) => row[index]?.text ?? '');
  const width = widest(texts);
  const unbroken = prose ? widest(texts.flatMap((text) => text.split(' '))) : width;
  return { index, width, unbroken, prose, optional };
}

function widest(texts: readonly string[]): number {
  return [...new Set(texts)].reduce((most, text) => Math.max(most, stringWidth(text)), 0);
}

/** The cells of one row that stand side by side. Prose beneath a row is dim, so that the rows stand out. */
function linesOf(row: readonly Text[], columns: readonly Measured[], beneath: boolean, terminal: Terminal): string[] {
  const cells = columns.map(({ index, width, prose }) => {
    const { text = '', style = beneath && prose ? 'dim' : undefined } = row[index] ?? {};
    return { width, style, lines: prose ? wrap(text, width) : [text] };
  });
  const height = Math.max(...cells.map(({ lines }) => lines.length));
  const joined = Array.from({ length: height }, (_, at) =>
    cells
      .map(({ width, style, lines }) => {
        const text = lines[at] ?? '';
        return paint(terminal, style, text) + ' '.repeat(Math.max(width - stringWidth(text), 0));
      })
      .join(GAP)
      .trimEnd(),
  );
  return beneath ? joined.filter(Boolean).map((line) => GAP + line) : joined;
}
