import { sumTotals, totalsOf, type Action, type ClusterReport, type Report } from '../../lib/contract/report.ts';
import type { Terminal } from '../../lib/render/terminal.ts';

export const PIPE: Terminal = { width: undefined, color: false };

export function action(name: string, rest: Partial<Action> = {}): Action {
  return {
    policy: 'pods',
    kind: 'Pod',
    namespace: 'shop',
    name,
    uid: `uid-${name}`,
    action: 'delete',
    reason: 'Evicted',
    message: 'evicted 3h ago',
    outcome: 'planned',
    ...rest,
  };
}

export function cluster(name: string, rest: Partial<ClusterReport> = {}): ClusterReport {
  const { actions = [] } = rest;
  return {
    name,
    mode: 'plan',
    status: 'ok',
    totals: totalsOf(actions),
    kept: {},
    errors: [],
    warnings: [],
    actions,
    ...rest,
  };
}

export function report(clusters: ClusterReport[], rest: Partial<Report> = {}): Report {
  return {
    schemaVersion: 1,
    runId: 'run-1',
    startedAt: '2026-01-02T03:04:05Z',
    durationMs: 2000,
    status: 'ok',
    totals: sumTotals(clusters.map(({ totals }) => totals)),
    errors: [],
    warnings: [],
    clusters,
    ...rest,
  };
}

export function times<T>(count: number, create: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => create(index));
}

/** A report with `text` wherever a cluster or its owner chooses the words. */
export function reportSaying(text: string): Report {
  const problems = [{ message: text, hint: text }];
  const words = { kind: text, namespace: text, owner: text, reason: text, message: text, detail: text };
  const actions = [
    action(text, { ...words, rule: text, workload: text, node: text, cause: text, hint: text, outcome: 'blocked' }),
  ];
  return report(
    [
      cluster(text, { arn: text, actions, kept: { [text]: 1 }, errors: problems, warnings: problems }),
      cluster('other', { status: 'skipped', reason: text }),
    ],
    { runId: text, errors: problems, warnings: problems },
  );
}
