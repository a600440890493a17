import { adviceOf } from '../base/advice.ts';
import { groupBy } from '../base/collections.ts';
import { human } from '../base/duration.ts';
import { describeFrozen } from '../config/holds.ts';
import { parseClusterArn, shortArn } from '../contract/cluster.ts';
import type { ClusterIdentity } from '../contract/cluster.ts';
import { CONDITION_TYPES } from '../contract/status.ts';
import type { Status, StatusCondition } from '../contract/status.ts';
import { accountLabel } from '../fleet/account.ts';
import { conditionOf } from '../fleet/status/conditions.ts';
import { qualifiedName } from '../kube/objects/meta.ts';
import { adviceFor } from './advice.ts';
import { formatCount, someOf } from './counts.ts';
import { renderProblem } from './problem.ts';
import { describeTotals } from './summary.ts';
import { renderTable } from './table.ts';
import type { Cell } from './table.ts';
import type { Style, Terminal } from './terminal.ts';

const STYLES: Readonly<Record<StatusCondition['status'], Style>> = { True: 'good', False: 'bad', Unknown: 'warn' };

/** `Ready` sums up the other conditions, so a narrow terminal may lose those. */
const HEADER = [
  'NAME',
  'READY',
  ...['REACHABLE', 'AUTHORIZED', 'SWEPT', 'OBSERVED'].map((header) => ({ header, optional: true })),
  'LAST RUN',
  'COUNTS',
  'BLOCKED',
  { header: 'STATE' },
];

export function renderStatuses(statuses: readonly Status[], terminal: Terminal): string {
  const notes = statuses.flatMap((status) => [renderFailure(status, terminal), ...renderOverdue(status, terminal)]);
  notes.push(...renderFreezes(statuses, terminal));
  return [renderTable(HEADER, statuses.map(rowOf), terminal), notes.join('')].filter(Boolean).join('\n');
}

function rowOf(status: Status): Cell[] {
  const { generation, observedGeneration, lastRun, blocked } = status;
  const ready = conditionOf(status, 'Ready');
  const truths = CONDITION_TYPES.map((type) => conditionOf(status, type)?.status ?? 'Unknown');
  return [
    labelOf(status),
    ...truths.map((truth) => ({ text: truth, style: STYLES[truth] })),
    `${observedGeneration}/${generation}`,
    `${ageOf(lastRun.startedAt)} ago`,
    lastRun.totals ? describeTotals({ ...lastRun.totals, blocked: 0 }, []) || 'no changes' : '-',
    blocked ? { text: formatCount(blocked.count), style: blocked.overdue > 0 ? 'warn' : undefined } : '-',
    ready ? `${ready.reason} for ${ageOf(ready.lastTransitionTime)}` : '',
  ];
}

function renderFailure(status: Status, terminal: Terminal): string {
  const ready = conditionOf(status, 'Ready');
  if (ready?.status !== 'False') return '';
  return renderProblem(
    'error',
    { message: `${labelOf(status)}: ${ready.message}`, ...adviceFor(identityOf(status), ready) },
    terminal,
  );
}

/** One note for each next step. */
function renderOverdue(status: Status, terminal: Terminal): string[] {
  if (!status.blocked?.overdue) return [];
  const { overdue, blockedFor, objects } = status.blocked;
  const stepped = objects.map((object) => ({ ...object, ...adviceFor(identityOf(status), object, object.namespace) }));
  const notes = [...groupBy(stepped, ({ hint }) => hint)].map(([, like]) => {
    const names = like.map((object) => `${object.kind} ${qualifiedName(object)}`).join(', ');
    return { message: `${labelOf(status)}: blocked for ${blockedFor} or more: ${names}`, ...adviceOf(like[0]) };
  });
  const rest = overdue - objects.length;
  const more = { message: `${labelOf(status)}: and ${formatCount(rest)} more`, hint: '`kubesweep report` lists them.' };
  return [...notes, ...(rest > 0 ? [more] : [])].map((note) => renderProblem('warning', note, terminal));
}

/** One note for each freeze that the latest run met, and that still holds. */
function renderFreezes(statuses: readonly Status[], terminal: Terminal): string[] {
  const held = statuses.flatMap((status) => {
    const { frozen } = status.lastRun;
    const holds = frozen && (frozen.until === undefined || Date.parse(frozen.until) > Date.now());
    return holds ? { label: labelOf(status), words: describeFrozen(frozen) } : [];
  });
  return [...groupBy(held, ({ words }) => words)].map(([words, same]) => {
    const labels = same.map(({ label }) => label);
    return renderProblem('warning', { message: `${someOf(labels, false)}: ${words}` }, terminal);
  });
}

/** The id of a cluster that has no ARN is the name of its context, unless the status has a better one. */
function identityOf({ id, name, lastRun: { context } }: Status): ClusterIdentity {
  const arn = parseClusterArn(id)?.arn;
  return { name, arn, context: context ?? (arn ? undefined : id) };
}

function labelOf({ kind, id }: Status): string {
  return kind === 'Account' ? accountLabel(id) : shortArn(id);
}

function ageOf(time: string): string {
  return human(Date.now() - Date.parse(time));
}
