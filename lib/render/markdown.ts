import { unique } from '../base/collections.ts';
import { causeOf, workloadOf } from '../contract/grouping.ts';
import type { Report } from '../contract/report.ts';
import { formatCount, plural, someOf } from './counts.ts';
import { countForced, describeFate, fateOf, isForced, showsUndo, TRIAL_MEANING } from './fates.ts';
import { keptOf, mainOf } from './kept.ts';
import { markdownCode, markdownSection, markdownTable } from './markdown-text.ts';
import type { MarkdownCell } from './markdown-text.ts';
import { blockedOf, describeObject, fairly, nextStepOf, objectOf, rowsOf, summed } from './rows.ts';
import type { Row } from './rows.ts';
import { problemsOf } from './shared-problems.ts';
import type { Troubles } from './shared-problems.ts';
import {
  actionsOf,
  describeAction,
  describeFleet,
  describeOmitted,
  describeStatus,
  describeTotals,
  isPlan,
  namedClusters,
  omittedOf,
  sumKept,
} from './summary.ts';

/** Beyond this, like actions share a row. */
const MOST_LISTED = 30;
const KEPT_TABLE_BYTES = 1800;

/** Fits a pull request comment on GitHub, however large the report: it has at most five tables, and a small one. */
export function renderMarkdown(report: Report): string {
  const rows = rowsOf(report);
  const forced = rows.filter(({ action }) => isForced(action));
  const trials = rows.filter(({ action }) => fateOf(action) === 'trial');
  const blocked = rows.filter(({ action }) => action.outcome === 'blocked');
  const others = rows.filter(({ action }) => !isForced(action) && !['trial', 'blocked'].includes(fateOf(action)));
  return [
    heading(report),
    markdownSection(plural(forced.length, 'forced delete'), markdownActions(forced)),
    markdownSection('Problems', problemsTable(report)),
    markdownSection(`${formatCount(blocked.length)} blocked`, blockedTable(blocked, report.clusters.length > 1)),
    markdownSection(plural(others.length, forced.length > 0 ? 'other action' : 'action'), markdownActions(others)),
    markdownSection(`${formatCount(trials.length)} on trial`, markdownActions(trials), TRIAL_MEANING),
    markdownSection(`${formatCount(sumKept(report.clusters))} kept`, keptTable(report)),
  ]
    .filter(Boolean)
    .join('\n');
}

/** One table: each action or, where there are many, groups of like ones. Forced deletes come first. */
export function markdownActions(rows: readonly Row[]): string {
  const forced = rows.filter(({ action }) => isForced(action));
  const others = rows.filter(({ action }) => !isForced(action));
  const undo = showsUndo(rows.map(({ action }) => action)) ? ['Undo'] : [];
  const cellsOf = ({ cluster, action }: Row, what: readonly MarkdownCell[], why: string): MarkdownCell[] => {
    const change = { markdown: isForced(action) ? `**${action.action}**` : action.action };
    const fate = [{ markdown: describeFate(action) }, ...undo.map(() => ({ markdown: action.undo ?? '' }))];
    return [cluster, action.namespace, ...what, change, ...fate, why];
  };
  if (rows.length <= MOST_LISTED) {
    return markdownTable(
      ['Cluster', 'Namespace', 'Object', 'Action', 'Outcome', ...undo, 'Why'],
      [...forced, ...others].map((row) => cellsOf(row, [objectOf(row.action)], describeAction(row.action))),
    );
  }
  return markdownTable(
    ['Cluster', 'Namespace', 'Workload', 'Kind', 'Count', 'Action', 'Outcome', ...undo, 'Cause'],
    [...summed(forced), ...fairly(summed(others))].map((group) =>
      cellsOf(group, [workloadOf(group.action), group.action.kind, group.rows.length], causeOf(group.action)),
    ),
  );
}

function heading(report: Report): string {
  const actions = actionsOf(report);
  const forced = countForced(actions);
  const omitted = omittedOf(report);
  const totals = describeTotals(report.totals, actions) || 'no actions';
  const paragraphs = [
    `### kubesweep ${isPlan(report) ? 'plan' : 'run'}: ${totals}`,
    forced > 0 && `**This includes ${plural(forced, 'forced delete')}.**`,
    `**${report.status}:** ${describeStatus(report, markdownCode)}`,
    `${describeFleet(report)} · ${plural(sumKept(report.clusters), 'object')} kept · run ${markdownCode(report.runId)}`,
    omitted > 0 && describeOmitted(omitted),
  ];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}

function keptTable(report: Report): string {
  const kept = keptOf(report);
  const mainFirst = unique([...mainOf(kept), ...kept]);
  const cells = mainFirst.map(({ count, by, reason, meaning }) => [count, by, reason, meaning]);
  return markdownTable(['Count', 'By', 'Reason', 'Meaning'], cells, KEPT_TABLE_BYTES);
}

function blockedTable(rows: readonly Row[], withCluster: boolean): string {
  const cells = blockedOf(rows).map(({ rows: like, ...first }) => [
    like.length,
    someOf(
      like.map((row) => describeObject(row, withCluster)),
      false,
    ),
    like.length === 1 ? describeAction(first.action) : (first.action.detail ?? first.action.reason),
    { fix: nextStepOf(first) },
  ]);
  return markdownTable(['Count', 'Objects', 'Why', 'Next step'], cells);
}

export function problemsTable(report: Troubles): string {
  const problems = (['error', 'warning'] as const).flatMap((label) =>
    problemsOf(report, `${label}s`).map(({ clusters, message, ...fix }): MarkdownCell[] => [
      { markdown: label },
      someOf(clusters, false),
      message,
      { fix },
    ]),
  );
  const skipped = namedClusters(report)
    .filter(({ status }) => status === 'skipped')
    .map(({ label, reason }): MarkdownCell[] => [{ markdown: 'skipped' }, label, reason, '']);
  return markdownTable(['Kind', 'Clusters', 'Problem', 'Fix'], [...problems, ...skipped]);
}
