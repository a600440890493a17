export const GAP = '  ';
/** Prose that is wrapped narrower than this is hard to read. */
const NARROWEST_PROSE = 28;

/** What a column needs, to be laid out. */
export interface Measured {
  /** Its place in a row. */
  index: number;
  /** Of its widest cell. */
  width: number;
  /** Of the widest piece that may not be broken. */
  unbroken: number;
  prose: boolean;
  optional: boolean;
}

/**
 * The lines that each row takes, as the columns on each, with the widths that they get. Lines after the first are
 * indented by a gap. Optional columns go, the last first, only where that saves the names a line.
 */
export function layOut(columns: readonly Measured[], room: number): Measured[][] {
  const linesOfNames = (some: readonly Measured[]): number =>
    fold(
      some.filter(({ prose }) => !prose),
      room,
    ).length;
  let best = columns;
  let rest = columns;
  for (const dropped of columns.filter(({ optional }) => optional).toReversed()) {
    rest = rest.filter((column) => column !== dropped);
    if (linesOfNames(rest) < linesOfNames(best)) best = rest;
  }
  return fold(best, room);
}

/** Fills each line from the left. Prose takes what is left of a line, if that is enough to read it in. */
function fold(columns: readonly Measured[], room: number): Measured[][] {
  let line: Measured[] = [];
  const lines = [line];
  let left = room;
  for (const column of columns) {
    const least = Math.min(column.width, Math.max(column.unbroken, NARROWEST_PROSE));
    if (least > left && line.length > 0) {
      line = [];
      lines.push(line);
      left = room - GAP.length;
    }
    const width = Math.min(column.width, left);
    line.push({ ...column, width });
    left -= Math.max(width, least) + GAP.length;
  }
  return lines;
}
