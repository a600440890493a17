import type { Problem } from '../base/problem.ts';
import type { Mode, PolicyName } from './event.ts';

export const OUTCOMES = ['planned', 'applied', 'gone', 'changed', 'deferred', 'blocked', 'failed'] as const;
export type Outcome = (typeof OUTCOMES)[number];
export type Totals = Record<Outcome, number>;

export const ACTION_TYPES = ['delete', 'forceDelete', 'removeCondition'] as const;
export type ActionType = (typeof ACTION_TYPES)[number];

export type RunStatus = 'ok' | 'partial' | 'failed' | 'paused';
export type ClusterStatus = RunStatus | 'skipped';

export interface Action {
  /** The collector that chose it. */
  policy: PolicyName;
  kind: string;
  /** Absent for a Node. */
  namespace?: string | undefined;
  name: string;
  uid: string;
  /** The controller, as `Kind/name`. */
  owner?: string | undefined;
  action: ActionType;
  /** For `removeCondition`: the types that are removed. */
  conditions?: string[] | undefined;
  /** A reason code, and `message` the same in words. */
  reason: string;
  message: string;
  outcome: Outcome;
  /** Why the outcome is not the planned one. */
  detail?: string | undefined;
  /** A request was sent and its reply never came, so the change may have been made. */
  unconfirmed?: true | undefined;
}

export interface ClusterReport {
  name: string;
  /** Absent for a context that is not named by an EKS ARN. */
  arn?: string | undefined;
  mode: Mode;
  status: ClusterStatus;
  /** Why the cluster was skipped. */
  reason?: string | undefined;
  totals: Totals;
  /** How many objects stayed, by reason code. */
  kept: Record<string, number>;
  errors: Problem[];
  warnings: Problem[];
  actions: Action[];
  /** Actions that `totals` counts and `actions` leaves out. */
  omittedActions?: number | undefined;
}

export interface Report {
  schemaVersion: 1;
  runId: string;
  startedAt: string;
  durationMs: number;
  status: RunStatus;
  totals: Totals;
  errors: Problem[];
  warnings: Problem[];
  clusters: ClusterReport[];
  /** The sum over all clusters. */
  omittedActions?: number | undefined;
}

export function noTotals(): Totals {
  return { planned: 0, applied: 0, gone: 0, changed: 0, deferred: 0, blocked: 0, failed: 0 };
}

export function totalsOf(actions: readonly Action[]): Totals {
  const totals = noTotals();
  for (const { outcome } of actions) totals[outcome] += 1;
  return totals;
}

export function sumTotals(parts: readonly Totals[]): Totals {
  const totals = noTotals();
  for (const part of parts) for (const outcome of OUTCOMES) totals[outcome] += part[outcome];
  return totals;
}
