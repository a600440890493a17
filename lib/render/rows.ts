import type { Advice } from '../base/advice.ts';
import { groupBy, inTurns } from '../base/collections.ts';
import { causeOf, workloadOf } from '../contract/grouping.ts';
import type { Action, Report } from '../contract/report.ts';
import { adviceFor } from './advice.ts';
import { describeFate, fateOf, type Fate } from './fates.ts';
import { namedClusters } from './summary.ts';

// A report's actions as rows, and the ways in which every format groups them.

export interface Row {
  /** Its label. */
  cluster: string;
  action: Action;
  /** Where it is blocked: its hint, with commands that name its cluster. */
  step?: Advice | undefined;
}

/** Like rows, which the first stands for. */
export interface Group extends Row {
  rows: Row[];
}

/** What needs a person comes first. */
export const URGENCY: readonly Fate[] = [
  'failed',
  'blocked',
  'planned',
  'applied',
  'deferred',
  'trial',
  'changed',
  'gone',
];

/** For a report that was stored before actions had hints. */
const NO_HINT: Advice = { hint: 'This report has no next step for it. Ask `kubesweep explain` about the object.' };

export function rowsOf(report: Report): Row[] {
  return namedClusters(report).flatMap((cluster) =>
    cluster.actions.map((action) => ({
      cluster: cluster.label,
      action,
      step: action.hint ? adviceFor(cluster, action, action.namespace) : undefined,
    })),
  );
}

export function objectOf({ kind, name }: Action): string {
  return `${kind}/${name}`;
}

/** "Pod/db-0 in data", or "Pod/db-0 in data on prod". */
export function describeObject({ cluster, action }: Row, withCluster: boolean): string {
  const { namespace } = action;
  return objectOf(action) + (namespace ? ` in ${namespace}` : '') + (withCluster ? ` on ${cluster}` : '');
}

export function nextStepOf({ step }: Row): Advice {
  return step ?? NO_HINT;
}

/** By workload and cause. The most urgent first, then the largest. */
export function summed(rows: readonly Row[]): Group[] {
  const urgency = ({ action }: Row): number => URGENCY.indexOf(fateOf(action));
  return groupsOf(rows, ({ cluster, action }) => [
    cluster,
    action.namespace,
    workloadOf(action),
    action.kind,
    action.action,
    causeOf(action),
    describeFate(action),
    action.undo,
  ]).toSorted((a, b) => urgency(a) - urgency(b) || b.rows.length - a.rows.length);
}

/** The largest group of each fate, then the next of each, so that what is blocked never hides what will go. */
export function fairly(groups: readonly Group[]): Group[] {
  return inTurns([...groupBy(groups, ({ action }) => fateOf(action)).values()]);
}

/** What is blocked, by its next step. The reasons take turns, so that a list that is cut still has each of them. */
export function blockedOf(rows: readonly Row[]): Group[] {
  const blocked = rows.filter(({ action }) => action.outcome === 'blocked');
  const groups = groupsOf(blocked, ({ action, step }) => [step?.hint ?? action.reason]);
  return inTurns([...groupBy(groups, ({ action }) => action.reason).values()]);
}

function groupsOf(rows: readonly Row[], keyOf: (row: Row) => unknown[]): Group[] {
  const groups = groupBy(rows, (row) => JSON.stringify(keyOf(row)));
  return [...groups.values()].flatMap((like) => like.slice(0, 1).map((first) => ({ ...first, rows: like })));
}
