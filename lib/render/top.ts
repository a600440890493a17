import { DAY } from '../base/duration.ts';
import { DIMENSIONS, NONE } from '../contract/top.ts';
import type { Dimension, Shares, Top } from '../contract/top.ts';
import { formatCount, plural } from './counts.ts';
import { renderTable } from './table.ts';
import type { Terminal } from './terminal.ts';

const MOST_ROWS = 20;
const MOST_DAYS = 31;
const LONGEST_BAR = 20;

const PREPOSITIONS: Readonly<Record<Dimension, string>> = {
  workload: 'of',
  cause: 'for',
  node: 'on',
  namespace: 'in namespace',
  cluster: 'in cluster',
  kind: 'of kind',
};

/** What was counted. */
export interface TopWords {
  /** To follow "136 objects", such as `removed in the last 30d`. */
  objects: string;
  /** The heading of the days. */
  day: string;
}

export function renderTop(top: Top, words: TopWords, terminal: Terminal, allRows: boolean): string {
  const { by, rows, details, errors } = top;
  const total = rows.reduce((sum, { count }) => sum + count, 0);
  const heading = `${plural(total, 'object')} ${words.objects}${errors.length > 0 ? ', in what could be read' : ''}.\n`;
  if (total === 0) return heading;

  const isOneValue = (dimension: Dimension): boolean =>
    details.every(({ shares }) => shares[dimension].values === 1) &&
    new Set(details.map(({ shares }) => shares[dimension].key)).size === 1;
  const others = DIMENSIONS.filter(
    (dimension) => dimension !== by && !((dimension === 'cluster' || dimension === 'kind') && isOneValue(dimension)),
  );
  const shown = details
    .slice(0, allRows ? undefined : MOST_ROWS)
    .map(({ key, shares }) => [formatCount(shares[by].count), key, describeShares(shares, others, shares[by].count)]);
  const rest = rows.length - shown.length;
  const table =
    renderTable(['COUNT', by.toUpperCase(), 'IN COMMON'], shown, terminal) +
    (rest > 0 ? `And ${plural(rest, 'more row')}, which --all-rows lists.\n` : '');
  return [heading, table, renderDays(top, words, terminal, allRows)].filter(Boolean).join('\n');
}

/** "all for Evicted: memory, 120 on node-2, 3 namespaces" */
function describeShares(shares: Shares, dimensions: readonly Dimension[], total: number): string {
  const phrases = dimensions.flatMap((dimension) => {
    const { key, count, values } = shares[dimension];
    if (count * 2 <= total) return [plural(values, dimension)];
    return key === NONE ? [] : [`${values === 1 ? 'all' : formatCount(count)} ${PREPOSITIONS[dimension]} ${key}`];
  });
  return phrases.join(', ');
}

/** Days with nothing are shown too, or a gap would look like a steady run. */
function renderDays({ by, days }: Top, words: TopWords, terminal: Terminal, allRows: boolean): string {
  const times = days.map(({ day }) => Date.parse(day));
  const [first = 0, last] = [times[0], times.at(-1)];
  if (last === undefined) return '';
  const start = Math.max(first, last - (MOST_DAYS - 1) * DAY);
  const recent = Array.from({ length: (last - start) / DAY + 1 }, (_, at) => start + at * DAY);
  const earlier = days.filter(({ day }) => Date.parse(day) < start);

  const byTime = new Map(days.map((day) => [Date.parse(day.day), day]));
  const shown = [...(allRows ? times.slice(0, earlier.length) : []), ...recent];
  const highest = shown.reduce((most, time) => Math.max(most, byTime.get(time)?.count ?? 0), 1);
  const rows = shown.map((time) => {
    const { count = 0, most } = byTime.get(time) ?? {};
    return [
      new Date(time).toISOString().slice(0, 10),
      formatCount(count),
      '#'.repeat(Math.ceil((count / highest) * LONGEST_BAR)),
      most ? `${most.key} (${formatCount(most.count)})` : '',
    ];
  });
  if (!allRows && earlier.length > 0)
    rows.unshift(['earlier', formatCount(earlier.reduce((sum, { count }) => sum + count, 0)), '', '']);
  return renderTable(
    [words.day, 'COUNT', { header: 'TREND', optional: true }, `TOP ${by.toUpperCase()}`],
    rows,
    terminal,
  );
}

/** For CSV: each row with its commonest value in every other dimension, and how many of its objects have that. */
export function topRecords({ by, details }: Top): [header: string[], rows: (string | number)[][]] {
  const others = DIMENSIONS.filter((dimension) => dimension !== by);
  return [
    ['key', 'count', ...others.flatMap((dimension) => [dimension, `${dimension}Count`])],
    details.map(({ shares }) =>
      [by, ...others].flatMap((dimension) => [shares[dimension].key, shares[dimension].count]),
    ),
  ];
}
