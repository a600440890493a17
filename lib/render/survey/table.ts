import { bareCommand } from '../../base/advice.ts';
import { groupBy } from '../../base/collections.ts';
import type { Survey } from '../../contract/survey.ts';
import { formatCount, plural } from '../counts.ts';
import { renderNote } from '../note.ts';
import { renderHint } from '../problem.ts';
import { renderProblems } from '../report-table.ts';
import { renderTable } from '../table.ts';
import type { Cell } from '../table.ts';
import { paint, printable, wrap } from '../terminal.ts';
import type { Terminal } from '../terminal.ts';
import { describeNothing, describeStorage, describeUntapped, nextCommands, overviewOf, sumCounts } from './overview.ts';
import type { Flags, Overview } from './overview.ts';

const MOST_KINDS = 6;
const MOST_CLUSTERS = 10;
const MOST_STUCK = 5;
const LONGEST_BAR = 20;

/** One screen: what is big, what can go, what is stuck, and the next command. */
export function renderSurvey(survey: Survey, flags: Flags, terminal: Terminal, allRows: boolean): string {
  const overview = overviewOf(survey);
  const isFleet = survey.clusters.length > 1;
  const firstOf = <T>(rows: readonly T[], most: number): T[] => rows.slice(0, allRows ? undefined : most);
  const restOf = (rows: readonly unknown[], most: number, noun: string): string =>
    allRows || rows.length <= most
      ? ''
      : `${paint(terminal, 'dim', `And ${plural(rows.length - most, `more ${noun}`)}, which --all-rows lists.`)}\n`;

  const { heading, clusters, kinds, stuck } = overview;
  const sections = [
    `${paint(terminal, 'strong', wrap(printable(heading), terminal.width ?? Infinity).join('\n'))}\n`,
    isFleet && renderClusters(firstOf(clusters, MOST_CLUSTERS), terminal) + restOf(clusters, MOST_CLUSTERS, 'cluster'),
    renderKinds(firstOf(kinds, MOST_KINDS), terminal) + restOf(kinds, MOST_KINDS, 'kind'),
    renderLitter(overview, terminal),
    renderStuck(firstOf(stuck, MOST_STUCK), isFleet, terminal) + restOf(stuck, MOST_STUCK, 'stuck object'),
    renderProblems(survey, 'warning', terminal, allRows) + renderProblems(survey, 'error', terminal, allRows),
    clusters.length > 0 && renderAdvice(overview, survey, flags, terminal),
  ];
  return sections.filter(Boolean).join('\n');
}

function renderClusters(clusters: Overview['clusters'], terminal: Terminal): string {
  const rows = clusters.map((cluster) => [
    cluster.label,
    describeStorage(cluster),
    formatCount(sumCounts(cluster.kinds)),
    formatCount(sumCounts(cluster.litter)),
    formatCount(cluster.stuck.length),
    cluster.kinds[0]?.resource ?? '',
  ]);
  const header = ['CLUSTER', 'ETCD', 'OBJECTS', 'LITTER', 'STUCK', { header: 'LARGEST KIND', optional: true }];
  return rows.length > 0 ? renderTable(header, rows, terminal) : '';
}

function renderKinds(kinds: Overview['kinds'], terminal: Terminal): string {
  const most = kinds[0]?.count;
  if (most === undefined) return '';
  const rows = kinds.map(({ resource, count, collectors, needsRule }): Cell[] => [
    resource,
    formatCount(count),
    { text: collectors.join(', ') || 'none', style: collectors.length > 0 ? undefined : needsRule ? 'warn' : 'dim' },
    { text: '#'.repeat(Math.ceil((count / most) * LONGEST_BAR)), style: 'dim' },
  ]);
  return renderTable(['LARGEST KINDS', 'OBJECTS', 'COLLECTOR', { header: '', optional: true }], rows, terminal);
}

function renderLitter({ litter }: Overview, terminal: Terminal): string {
  const hasBlocked = litter.some(({ blocked }) => blocked > 0);
  const rows = litter.map(({ collector, found, blocked, state, takes, untapped }): Cell[] => [
    collector,
    { text: found, style: found === '0' ? 'dim' : 'strong' },
    ...(hasBlocked ? [blocked > 0 ? formatCount(blocked) : ''] : []),
    { text: state, style: untapped > 0 ? 'warn' : undefined },
    takes,
  ]);
  const header = ['COLLECTOR', 'LITTER', ...(hasBlocked ? ['BLOCKED'] : []), 'NOW', 'IT TAKES'];
  return rows.length > 0 ? renderTable(header, rows, terminal) : '';
}

function renderStuck(stuck: Overview['stuck'], isFleet: boolean, terminal: Terminal): string {
  const notes = [...groupBy(stuck, ({ hint }) => hint)].flatMap(([, alike]) => [
    ...alike.map(({ kind, name, cluster, why }) =>
      renderNote('stuck:', 'bad', `${kind} ${name}${isFleet ? ` in ${cluster}` : ''}: ${why}`, terminal),
    ),
    renderHint('  fix:', alike[0] ?? '', terminal),
  ]);
  return notes.join('');
}

function renderAdvice(overview: Overview, survey: Survey, flags: Flags, terminal: Terminal): string {
  const commands = nextCommands(overview, flags);
  const width = Math.max(...commands.map(([command]) => command.length));
  const notes = [
    overview.uncovered,
    describeUntapped(overview),
    commands.length === 0 && describeNothing(overview, survey),
  ];
  return [
    ...notes.map((note) => (note ? renderNote('note:', 'strong', note, terminal) : '')),
    ...commands.map(([command, why], at) =>
      renderHint(at === 0 ? 'next:' : 'then:', bareCommand(`${command.padEnd(width)}  # ${why}`), terminal),
    ),
  ].join('');
}
