import type { Action, ClusterReport, Outcome, Report } from '../contract/report.ts';

export function withOmittedCount(report: Report): Report {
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
    clusters: fitted.clusters.map((cluster) => ({
      ...cluster,
      keptBy: undefined,
      errors: cluster.errors.slice(0, 1),
      warnings: [],
    })),
  };
}

function sizeOf(report: Report): number {
  return Buffer.byteLength(JSON.stringify(report));
}
