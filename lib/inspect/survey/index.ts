import { anyOf, FINISHED } from '../../base/abort.ts';
import { Failure, problemOf } from '../../base/errors.ts';
import { distinct } from '../../base/problem.ts';
import type { Problem } from '../../base/problem.ts';
import type { ClusterSurvey } from '../../contract/survey.ts';
import type { NetworkAllowance } from '../../kube/allowance.ts';
import { clusterDeadline } from '../../sweep/deadlines.ts';
import { withConnection } from '../../sweep/target.ts';
import type { ClusterSweep, Connection } from '../../sweep/target.ts';
import { countLitter } from './litter.ts';
import { readStorageMetrics } from './metrics.ts';
import { countKinds } from './sizes.ts';
import { STUCK_FINDERS } from './stuck.ts';

const EKS_QUOTA_BYTES = 8 * 1024 ** 3;

type Surveyed = Omit<ClusterSurvey, 'name' | 'arn' | 'context'>;

const NOTHING: Surveyed = { kinds: [], litter: [], stuck: [], errors: [], warnings: [] };

/** What fills one cluster, and what is stuck in it. It only reads, and never throws. */
export async function surveyCluster(
  sweep: ClusterSweep,
  signal: AbortSignal,
  network: NetworkAllowance,
): Promise<ClusterSurvey> {
  const { identity, skip } = sweep.target;
  const { name, arn, context } = identity;
  if (skip) return { name, arn, context, ...NOTHING, warnings: [{ message: `not surveyed, since ${skip}` }] };
  const ending = new AbortController();
  const stop = anyOf(signal, clusterDeadline(sweep.settings.limits, ending.signal));
  const findings = await withConnection(sweep, stop, (connection) => surveyConnected(sweep, connection), network)
    .catch((error: unknown): Surveyed => ({ ...NOTHING, errors: [problemOf(error)] }))
    .finally(() => ending.abort(FINISHED));
  return { name, arn, context, ...findings };
}

async function surveyConnected(sweep: ClusterSweep, connection: Connection): Promise<Surveyed> {
  const { client, reader } = connection;
  const warnings = [...sweep.warnings];
  const warn = (problem: Problem): void => void warnings.push(problem);
  const errors: Problem[] = [];
  const orWarn = <T>(part: Promise<T>): Promise<T | undefined> =>
    part.catch((error: unknown) => void warnings.push(problemOf(error)));
  // A newcomer may lack a right. Any other gap in the litter would make `--suggest` leave out what it should not.
  const fail = (error: unknown): undefined =>
    void (error instanceof Failure && error.kind === 'denied' ? warnings : errors).push(problemOf(error));

  // The litter comes last: it can take long, and use up the cluster's time.
  const metrics = await orWarn(readStorageMetrics(client));
  if (metrics && metrics.bytes === undefined) warn({ message: "the server's metrics do not give etcd's size" });
  const [kinds = [], stuck] = await Promise.all([
    orWarn(countKinds(connection, sweep.settings, metrics, warn)),
    Promise.all(STUCK_FINDERS.map((find) => orWarn(find(reader)))),
  ]);
  const litter = (await countLitter(sweep, reader, warn, fail).catch(fail)) ?? [];

  const isEks = sweep.target.identity.arn !== undefined || reader.version.includes('-eks-');
  return {
    storageBytes: metrics?.bytes,
    quotaBytes: isEks ? EKS_QUOTA_BYTES : undefined,
    kinds,
    litter,
    stuck: stuck.flatMap((found) => found ?? []),
    errors: distinct(errors),
    warnings: distinct(warnings),
  };
}
