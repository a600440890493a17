import { partsOf, type Advice } from '../base/advice.ts';
import { shorten } from '../base/text.ts';
import { formatCount, plural } from './counts.ts';
import { printable } from './terminal.ts';

/** Text, which is shown as code; a count; Markdown that we wrote; or a hint, with each command apart, to be copied. */
export type MarkdownCell = string | number | undefined | { markdown: string } | { fix: Advice };

/** Longer than any name. */
const LONGEST_TEXT = 500;
const MOST_ROWS = 30;
/** GitHub takes 65,536 in a comment, so five tables fit in one. */
const MOST_BYTES = 12_000;

/** Any text, as a code span: the one place where GitHub makes no link, mention, emoji or HTML of it. */
export function markdownCode(text: string): string {
  const whole = printable(text).trim();
  if (whole === '') return '';
  // Cutting may halve a surrogate pair.
  const shown = printable(shorten(whole, LONGEST_TEXT));
  const longestRun = Math.max(0, ...(shown.match(/`+/g) ?? []).map((run) => run.length));
  const fence = '`'.repeat(longestRun + 1);
  return longestRun > 0 ? `${fence} ${shown} ${fence}` : fence + shown + fence;
}

/** As many rows as suit a comment, and then how many are left out. The header is Markdown. Empty for no rows. */
export function markdownTable(
  header: readonly string[],
  rows: readonly (readonly MarkdownCell[])[],
  mostBytes = MOST_BYTES,
): string {
  if (rows.length === 0) return '';
  const lines: string[] = [];
  let bytes = 0;
  for (const row of rows.slice(0, MOST_ROWS)) {
    const line = lineOf(row.map(cellOf));
    bytes += Buffer.byteLength(line);
    if (bytes > mostBytes) break;
    lines.push(line);
  }
  const rule = header.map((_, column) => (typeof rows[0]?.[column] === 'number' ? '--:' : '---'));
  const rest = rows.length - lines.length;
  const table = [lineOf(header), lineOf(rule), ...lines].join('');
  return rest > 0 ? `${table}\nNot shown: ${plural(rest, 'more row')}. \`-o json\` has everything.\n` : table;
}

function lineOf(cells: readonly string[]): string {
  return `| ${cells.join(' | ')} |\n`;
}

function cellOf(cell: MarkdownCell): string {
  if (typeof cell === 'number') return formatCount(cell);
  if (typeof cell === 'object') {
    if ('markdown' in cell) return cell.markdown;
    // All of it is code already.
    const texts = partsOf(cell.fix).map(({ text, isCommand }) => (isCommand ? text : text.replaceAll('`', '')));
    return texts.map(cellOf).filter(Boolean).join(' ');
  }
  // Parsers disagree on whether a backslash can escape the backslash that escapes a bar, so it is spelt out.
  return markdownCode(cell ?? '')
    .replaceAll('\\|', '\\u005c|')
    .replaceAll('|', '\\|');
}

export function markdownSection(title: string, table: string, lead?: string): string {
  return table && [`#### ${title}`, lead, table].filter(Boolean).join('\n\n');
}
