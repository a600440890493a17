import type { Problem } from '../base/problem.ts';
import type { Mode, PolicyName } from './event.ts';
import type { UndoLevel } from './undo.ts';

export const OUTCOMES = ['planned', 'applied', 'gone', 'changed', 'deferred', 'blocked', 'failed'] as const;
export type Outcome = (typeof OUTCOMES)[number];
export type Totals = Record<Outcome, number>;

export const ACTION_TYPES = ['delete', 'forceDelete', 'removeCondition', 'evict'] as const;
export type ActionType = (typeof ACTION_TYPES)[number];

export type RunStatus = 'ok' | 'partial' | 'failed' | 'paused';
export type ClusterStatus = RunStatus | 'skipped';

export interface Action {
  /** The collector that chose it. */
  policy: PolicyName;
  /** The name of the entry of `rules` that chose it. */
  rule?: string | undefined;
  kind: string;
  /** Absent for an object outside all namespaces, such as a Node. */
  namespace?: string | undefined;
  name: string;
  uid: string;
  /** The controller, as `Kind/name`. */
  owner?: string | undefined;
  /** The top of its chain of controllers, as `Kind/name`. */
  workload?: string | undefined;
  /** Where a pod ran. */
  node?: string | undefined;
  action: ActionType;
  /** For `removeCondition`: the types that are removed. */
  conditions?: string[] | undefined;
  /** A reason code, and `message` the same in words. */
  reason: string;
  message: string;
  /** What made it litter, in words that like objects share, such as `Evicted: memory`. */
  cause?: string | undefined;
  /** When it became litter. */
  since?: string | undefined;
  /** For a deletion: how much of it `restore` can bring back. */
  undo?: UndoLevel | undefined;
  /** For a Namespace: how many objects of each kind go with it. */
  along?: Record<string, number> | undefined;
  outcome: Outcome;
  /** Its collector or rule says `mode: plan`, so no apply makes this change. */
  trial?: true | undefined;
  /** Where it is blocked: the safe next step. */
  hint?: string | undefined;
  /** The commands in `hint`, in their order, each exactly as it stands there. */
  commands?: string[] | undefined;
  /** Why the outcome is not the planned one. */
  detail?: string | undefined;
  /** A request was sent and its reply never came, so the change may have been made. */
  unconfirmed?: true | undefined;
}

/** A freeze that holds. */
export interface Frozen {
  /** The entry of `freeze`, in words. */
  by: string;
  /** When the last of the freezes that follow without a gap ends. Absent if they never end. */
  until?: string | undefined;
}

/** The objects that one collector left in place for one reason. */
export interface KeptCount {
  policy: PolicyName;
  /** For `rules`: the one that decided or, where none did, all those for the objects' kind. */
  rules?: string[] | undefined;
  reason: string;
  count: number;
}

export interface ClusterReport {
  name: string;
  /** Absent for a context that is not named by an EKS ARN. */
  arn?: string | undefined;
  /** The kubeconfig context by which it was reached, if it was by one. */
  context?: string | undefined;
  mode: Mode;
  /** Stands for the cluster's effective settings: it differs whenever they do. */
  policyDigest?: string | undefined;
  status: ClusterStatus;
  /** Why the cluster was skipped. */
  reason?: string | undefined;
  /** Set where a freeze holds, so that no apply changes anything. */
  frozen?: Frozen | undefined;
  totals: Totals;
  /** How many objects stayed, by reason code. */
  kept: Record<string, number>;
  /** The same objects by collector and rule, the most first. Reports of earlier releases lack it. */
  keptBy?: KeptCount[] | undefined;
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
  /** Set during a pause that ends by itself. */
  pausedUntil?: string | undefined;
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
