import type { Problem } from '../base/problem.ts';
import { sumTotals } from '../contract/report.ts';
import type { Action, ClusterReport, Outcome, Report, RunStatus } from '../contract/report.ts';
import type { Run, RunStamp } from './run.ts';

export function reportOf(
  run: Run,
  clusters: ClusterReport[],
  more: { errors: readonly Problem[]; warnings: readonly Problem[] },
): Report {
  const errors = [...run.errors, ...more.errors];
  return withOmittedCount({
    schemaVersion: 1,
    runId: run.runId,
    startedAt: run.startedAt,
    durationMs: Math.max(Date.now() - Date.parse(run.startedAt), 0),
    status: statusOf(run, clusters, errors),
    totals: sumTotals(clusters.map(({ totals }) => totals)),
    errors,
    warnings: [...run.warnings, ...more.warnings],
    clusters,
  });
}

/** Of a run that did not start, since another does its work. */
export function skippedReport(stamp: RunStamp, why: string): Report {
  const nothing = { sweeps: [], accounts: [], discovery: undefined, errors: [], warnings: [] };
  const run: Run = { ...stamp, ...nothing, paused: false, isNarrowed: true };
  return reportOf(run, [], { errors: [], warnings: [{ message: `nothing was swept: ${why}` }] });
}

function statusOf(run: Run, clusters: readonly ClusterReport[], errors: readonly Problem[]): RunStatus {
  const statuses = clusters.map(({ status }) => status).filter((status) => status !== 'skipped');
  if (run.paused || statuses.includes('paused')) return 'paused';
  if (errors.length === 0 && statuses.every((status) => status === 'ok')) return 'ok';
  if (statuses.length > 0) return statuses.every((status) => status === 'failed') ? 'failed' : 'partial';
  // With no clusters, the run still did its job wherever it could look.
  const lookedSomewhere =
    clusters.length > 0 || run.errors.length === 0 || run.accounts.some(({ failures }) => failures.length === 0);
  return lookedSomewhere ? 'partial' : 'failed';
}

function withOmittedCount(report: Report): Report {
  const omitted = report.clusters.reduce((sum, { omittedActions = 0 }) => sum + omittedActions, 0);
  return omitted > 0 ? { ...report, omittedActions: omitted } : report;
}

/** What a person most needs to see is the last to be cut. */
const MOST_TELLING_FIRST: readonly Outcome[] = [
  'failed',
  'applied',
  'planned',
  'blocked',
  'changed',
  'gone',
  'deferred',
];

export function limitActions(cluster: ClusterReport, most: number): ClusterReport {
  const { actions, omittedActions = 0 } = cluster;
  if (actions.length <= most) return cluster;
  const rank = ({ outcome }: Action): number => MOST_TELLING_FIRST.indexOf(outcome);
  return {
    ...cluster,
    actions: actions.toSorted((a, b) => rank(a) - rank(b)).slice(0, most),
    omittedActions: omittedActions + actions.length - most,
  };
}

/** Cuts the longest lists of actions until the report's JSON fits. Totals stay whole. */
export function fitReport(report: Report, bytes: number): Report {
  let fitted = report;
  let most = Math.max(0, ...report.clusters.map(({ actions }) => actions.length));
  for (let size = sizeOf(fitted); size > bytes && most > 0; size = sizeOf(fitted)) {
    most = Math.floor(most * Math.min(0.9, bytes / size));
    fitted = withOmittedCount({ ...report, clusters: report.clusters.map((cluster) => limitActions(cluster, most)) });
  }
  if (sizeOf(fitted) <= bytes) return fitted;
  return {
    ...fitted,
    clusters: fitted.clusters.map((cluster) => ({ ...cluster, errors: cluster.errors.slice(0, 1), warnings: [] })),
  };
}

function sizeOf(report: Report): number {
  return Buffer.byteLength(JSON.stringify(report));
}
