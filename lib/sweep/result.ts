import { LeaseHeld } from '../apply/lease.ts';
import { Failure, isCausedBy, problemOf } from '../base/errors.ts';
import { distinct } from '../base/problem.ts';
import type { Problem } from '../base/problem.ts';
import { OutOfTime, Paused } from '../base/stop.ts';
import { describeFrozen } from '../config/holds.ts';
import { sumTotals } from '../contract/report.ts';
import type { ClusterReport, ClusterStatus, Frozen, Totals } from '../contract/report.ts';
import type { Finding, Findings } from '../contract/status.ts';
import { ApiError, hasStatus } from '../kube/api-error.ts';
import { blockageOf } from './blockage.ts';
import type { Progress } from './progress.ts';
import type { ClusterSweep } from './target.ts';

export interface ClusterResult {
  report: ClusterReport;
  findings: Findings;
  /** Totals by collector, which a report whose actions were cut no longer shows. */
  changes: Record<string, Totals>;
}

const MOST_ERRORS_TOLD = 20;

export function resultOf(sweep: ClusterSweep, progress: Progress): ClusterResult {
  const { name, arn, context } = sweep.target.identity;
  const { kept, keptBy, list, frozen } = progress;
  const reason = skipReason(sweep, progress);
  const failures = reason ? [] : progress.errors.filter((error) => !(error instanceof Paused));
  const status = reason ? 'skipped' : statusOf(progress, failures);
  const errors = distinct(failures.map(problemOf));
  if (errors.length > MOST_ERRORS_TOLD)
    errors.splice(MOST_ERRORS_TOLD, Infinity, { message: `and ${errors.length - MOST_ERRORS_TOLD} more errors` });
  const warnings = distinct([...sweep.warnings, ...(frozen ? [freezeWarning(frozen)] : []), ...progress.warnings]);
  const report: ClusterReport = {
    name,
    arn,
    context,
    mode: frozen ? 'plan' : sweep.mode,
    policyDigest: sweep.policyDigest,
    status,
    reason,
    frozen,
    totals: sumTotals([...list.totals.values()]),
    kept,
    keptBy,
    errors,
    warnings,
    actions: list.actions,
    ...(list.omitted > 0 && { omittedActions: list.omitted }),
  };
  const findings = findingsOf(sweep, report, progress, failures);
  if (progress.isScanned && progress.now !== undefined) {
    findings.counts = { mode: report.mode, totals: report.totals, frozen };
    findings.blocked = blockageOf(sweep, list, status, progress.now);
  }
  return { report, findings, changes: Object.fromEntries(list.totals) };
}

function freezeWarning(frozen: Frozen): Problem {
  return { message: `it is ${describeFrozen(frozen)}, so it only plans` };
}

function ofKind(errors: readonly unknown[], kind: Failure['kind']): unknown[] {
  return errors.filter((error) => error instanceof Failure && error.kind === kind);
}

function skipReason({ target }: ClusterSweep, { errors, list }: Progress): string | undefined {
  if (target.skip) return target.skip;
  const isSilent =
    errors.length > 0 && ofKind(errors, 'unreachable').length === errors.length && list.totals.size === 0;
  return target.identity.status === 'DELETING' && isSilent ? 'it is being deleted, and no longer answers' : undefined;
}

function statusOf({ errors, isScanned, isConnected }: Progress, failures: readonly unknown[]): ClusterStatus {
  if (failures.length === 0) return errors.length > 0 ? 'paused' : 'ok';
  const ranOutOfTime = failures.every((error) => error instanceof OutOfTime || (isConnected && wasCutShort(error)));
  return isScanned || ranOutOfTime ? 'partial' : 'failed';
}

function wasCutShort(error: unknown): boolean {
  return isCausedBy(error, (cause) => cause instanceof OutOfTime);
}

function isSignInRefusal(error: unknown): boolean {
  return isCausedBy(error, (cause) => hasStatus(cause, 401));
}

function findingsOf(
  { isNarrowed }: ClusterSweep,
  report: ClusterReport,
  { isConnected, cutOff }: Progress,
  failures: readonly unknown[],
): Findings {
  const finding = (status: Finding['status'], reason: string, cause?: unknown): Finding => ({
    status,
    reason,
    ...(cause === undefined ? { message: '' } : problemOf(cause)),
  });
  if (report.status === 'skipped') {
    const skipped = finding('Unknown', 'Skipped', report.reason);
    return { Reachable: skipped, Authorized: skipped, ...(!isNarrowed && { Swept: skipped }) };
  }

  const findings: Findings = {};
  const [denied] = ofKind(failures, 'denied');
  const [unreachable] = ofKind(failures, 'unreachable');
  if (isConnected || denied instanceof ApiError) findings.Reachable = finding('True', 'Answered');
  else if (unreachable) findings.Reachable = finding('False', 'Unreachable', unreachable);

  if (denied) findings.Authorized = finding('False', 'Denied', denied);
  else if (isConnected) findings.Authorized = finding('True', 'Allowed');
  if (isSignInRefusal(denied)) findings.isSignInRefused = true;

  if (cutOff) return { ...findings, cutOff: { ...cutOff, ...problemOf(failures[0]) } };

  // The sweep that holds the Lease will set `Swept`. A schedule can fire twice, and that must wake nobody.
  const isLeftToAnother = failures.length > 0 && failures.every((error) => error instanceof LeaseHeld);
  if (isNarrowed || isLeftToAnother || report.status === 'paused') return findings;
  const done = finding('True', report.mode === 'plan' ? 'Planned' : 'Applied');
  findings.Swept =
    report.status === 'ok' ? done : finding('False', report.status === 'partial' ? 'Partial' : 'Failed', failures[0]);
  return findings;
}
