// The problems of many clusters, each told once.

import { advice, command } from '../base/advice.ts';
import type { Advice } from '../base/advice.ts';
import { groupBy, unique } from '../base/collections.ts';
import type { Problem } from '../base/problem.ts';
import type { ClusterReport, ClusterStatus, Report } from '../contract/report.ts';
import { adviceFor } from './advice.ts';
import { NAMES_SHOWN, plural } from './counts.ts';
import { namedClusters } from './summary.ts';

export interface SharedProblem extends Problem {
  /** Labels. Empty for a problem of the run itself. */
  clusters: string[];
}

/** As much of a report, or of any other answer about clusters, as tells what went wrong. */
export interface Troubles extends Pick<Report, 'errors' | 'warnings'> {
  clusters: readonly (Pick<ClusterReport, 'name' | 'arn' | 'context' | 'errors' | 'warnings' | 'reason'> & {
    status?: ClusterStatus;
  })[];
}

/** Each problem once, however many clusters have it. Its fix has the commands for the first few of them, or for `all`. */
export function problemsOf(report: Troubles, kind: 'errors' | 'warnings', all = false): SharedProblem[] {
  const found = namedClusters(report).flatMap((cluster) =>
    cluster[kind].map((problem) => ({ problem, label: cluster.label, fix: adviceFor(cluster, problem) })),
  );
  const shared = groupBy(found, ({ problem }) => JSON.stringify([problem.message, problem.hint]));
  return [
    ...report[kind].map((problem) => ({ ...problem, clusters: [] })),
    ...[...shared.values()].flatMap((same) =>
      same.slice(0, 1).map(({ problem: { message } }) => ({
        message,
        ...sharedFix(same, all),
        clusters: unique(same.map(({ label }) => label)),
      })),
    ),
  ];
}

/** One hint that several clusters have: its words once, and then the commands that differ, cluster by cluster. */
export function sharedFix(fixes: readonly { label: string; fix: Advice }[], all: boolean): Advice {
  const [first, ...others] = [...groupBy(fixes, ({ fix }) => fix.hint).values()].flatMap((same) => same.slice(0, 1));
  const shown = others.slice(0, all ? undefined : NAMES_SHOWN - 1);
  let whole = first?.fix ?? {};
  for (const { label, fix } of shown) {
    const own = fix.commands?.filter((text) => !first?.fix.commands?.includes(text)) ?? [];
    whole = advice`${whole} For ${label}:`;
    for (const [at, text] of own.entries()) whole = advice`${whole} ${command(text)}${at < own.length - 1 ? ',' : '.'}`;
  }
  const rest = others.length - shown.length;
  return rest > 0 ? advice`${whole} Do the same for ${plural(rest, 'more cluster')}.` : whole;
}
