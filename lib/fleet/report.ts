import type { Problem } from '../base/problem.ts';
import { sumTotals } from '../contract/report.ts';
import type { ClusterReport, Report, RunStatus } from '../contract/report.ts';
import { withOmittedCount } from './report-size.ts';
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
    pausedUntil: run.pausedUntil,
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
