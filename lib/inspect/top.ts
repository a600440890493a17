import { problemOf } from '../base/errors.ts';
import { distinct, ledBy } from '../base/problem.ts';
import type { Problem } from '../base/problem.ts';
import { clusterId, shortArn } from '../contract/cluster.ts';
import type { PolicyName } from '../contract/event.ts';
import type { Top } from '../contract/top.ts';
import { describe } from '../plan/actions.ts';
import { arbitrate } from '../plan/arbitrate.ts';
import { isLitter } from '../plan/decision.ts';
import { scanCluster } from '../plan/scan-cluster.ts';
import { visitHistory } from '../store/history.ts';
import type { HistoryQuery } from '../store/history.ts';
import type { Store } from '../store/store.ts';
import { withConnection } from '../sweep/target.ts';
import type { ClusterSweep } from '../sweep/target.ts';
import type { Tally } from './tally.ts';

export type Problems = Pick<Top, 'errors' | 'warnings'>;

/** Counts all the litter of one cluster, whatever its limits, and blocked or on trial too. It never throws. */
export async function tallyLitter(sweep: ClusterSweep, tally: Tally, signal: AbortSignal): Promise<Problems> {
  const { identity, skip } = sweep.target;
  const ofCluster = (problems: readonly Problem[]): Problem[] =>
    distinct(problems).map((problem) => ledBy(shortArn(clusterId(identity)), problem));
  if (skip) return { errors: [], warnings: ofCluster([{ message: `not counted, since ${skip}` }]) };

  const { decisions, errors, warnings } = await withConnection(sweep, signal, ({ reader }) =>
    scanCluster(reader, { ...sweep, holdsAll: true }),
  ).catch((error: unknown) => ({ decisions: [], errors: [error], warnings: [] }));
  for (const litter of arbitrate(decisions).filter(isLitter)) {
    const described = describe(litter);
    tally.add(identity, described, described.since);
  }
  return { errors: ofCluster(errors.map(problemOf)), warnings: ofCluster([...sweep.warnings, ...warnings]) };
}

/** One whose outcome is not known is left out: if it stayed, a later run removed it, and it would count twice. */
export async function countRemovals(
  store: Store,
  { policies, ...query }: HistoryQuery & { policies?: readonly PolicyName[] | undefined },
  tally: Tally,
): Promise<Problems> {
  let unknown = 0;
  const errors = await visitHistory(store, query, (batch) => {
    for (const removal of batch.filter(({ policy }) => policies?.includes(policy) ?? true)) {
      if (removal.outcome === 'unknown') unknown += 1;
      else tally.add(removal.cluster, removal, removal.time);
    }
  });
  const leftOut = {
    message: `this leaves out ${unknown} whose outcome is not known`,
    hint: '`kubesweep history` lists each as unknown.',
  };
  return { errors, warnings: unknown > 0 ? [leftOut] : [] };
}
