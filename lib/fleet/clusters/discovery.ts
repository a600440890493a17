import pLimit from 'p-limit';
import type { LimitFunction } from 'p-limit';
import type { AwsSession } from '../../aws/session.ts';
import { untilAborted, withGrace, anyOf } from '../../base/abort.ts';
import { compareText, getOrAdd, unique } from '../../base/collections.ts';
import { SECOND } from '../../base/duration.ts';
import { Failure, problemOf } from '../../base/errors.ts';
import { hasAll, isSelected } from '../../base/match.ts';
import { distinct } from '../../base/problem.ts';
import type { Problem } from '../../base/problem.ts';
import { regionsOf } from '../../config/fleet.ts';
import { parseClusterArn } from '../../contract/cluster.ts';
import type { Target } from '../../sweep/target.ts';
import { accountLabel, OWN_ACCOUNT } from '../account.ts';
import type { Fleet } from '../run.ts';
import type { FindFleet } from '../start.ts';
import { accountSources, idleIds, inTime } from './accounts.ts';
import { EksAccess } from './eks-access.ts';
import type { Place } from './eks-access.ts';
import type { EksSearch, StoredFailure } from './eks-search.ts';

const ACCOUNTS_AT_ONCE = 16;
const DESCRIBES_AT_ONCE = 8;
/** For learning the ARN of a cluster that did not answer by `giveUp`. */
const NAMING_GRACE_MS = 2 * SECOND;

/**
 * Finds the clusters that the policy selects. With `only`, no cluster of another name is described.
 * A failure is noted where it happened, and hides no more than it must. What has not answered by `giveUp` has failed.
 */
export async function discover(access: EksAccess, only?: readonly string[], giveUp = anyOf()): Promise<EksSearch> {
  const found: EksSearch = { clusters: [], accounts: [], errors: [] };
  const { settings } = access;
  const noted = (error: unknown): undefined => void found.errors.push(problemOf(error));
  const names = only?.map((nameOrArn) => parseClusterArn(nameOrArn)?.name ?? nameOrArn);
  // A limit for each, so that a region that hangs holds up no other.
  const assuming = pLimit(ACCOUNTS_AT_ONCE);
  const regionLimits = new Map<string | undefined, LimitFunction>();
  const limitOf = (region: string | undefined): LimitFunction =>
    getOrAdd(regionLimits, region, () => pLimit(ACCOUNTS_AT_ONCE));

  const search = async (account: string | undefined): Promise<void> => {
    const roleArn = account && (await inTime('learn who we are in AWS', access.roleIn(account), giveUp));
    const named = unique(regionsOf(settings, account));
    const regions = named.length > 0 ? named : [undefined];
    const troubles: StoredFailure[] = [];
    const note = (where: string, error: unknown): void =>
      void troubles.push(storedFormOf(Failure.within(where, error)));
    const label = accountLabel(account ?? OWN_ACCOUNT);
    const searchRegion = (region: string | undefined): Promise<void> =>
      limitOf(region)(() => findIn(access, { roleArn, region }, account, names, giveUp)).then(
        (clusters) => void found.clusters.push(...clusters),
        (error: unknown) => note(region ? `${label}, ${region}` : label, error),
      );
    await (roleArn ? assuming(() => untilAborted(access.assume(roleArn), giveUp)) : Promise.resolve()).then(
      () => Promise.all(regions.map(searchRegion)),
      (error: unknown) => note(label, error),
    );
    found.accounts.push({
      id: account ?? OWN_ACCOUNT,
      troubles: troubles.toSorted((a, b) => compareText(a.problem.message, b.problem.message)),
    });
  };

  const asked = new Set<string | undefined>();
  const searchAll = (accounts: readonly (string | undefined)[]): Promise<unknown> => {
    const fresh = unique(accounts).filter((account) => !asked.has(account));
    for (const account of fresh) asked.add(account);
    const wanted = fresh.filter(
      (account) => !settings.excludeAccounts.includes(account ?? '') && mayHold(account, only),
    );
    return Promise.all(wanted.map((account) => search(account).catch(noted)));
  };

  const warnings: Problem[] = [];
  // No source of accounts waits for another, or fails with it.
  await Promise.all(
    accountSources(access, giveUp).map(async (source) => {
      const listing = await source.catch(noted);
      warnings.push(...(listing?.warnings ?? []));
      await searchAll(listing?.accounts ?? []);
    }),
  );
  found.hasAllAccounts = !only && found.errors.length === 0;
  if (found.hasAllAccounts)
    found.warnings = [...warnings.toSorted((a, b) => compareText(a.message, b.message)), ...idleIds(settings, asked)];
  found.clusters.sort(
    (a, b) => compareText(a.cluster.name, b.cluster.name) || compareText(a.cluster.arn, b.cluster.arn),
  );
  found.accounts.sort((a, b) => compareText(a.id, b.id));
  found.errors = distinct(found.errors);
  return found;
}

/** An ARN names its account, so trouble in any other is none of that run's business. */
function mayHold(account: string | undefined, only: readonly string[] | undefined): boolean {
  return !account || !only || only.some((nameOrArn) => (parseClusterArn(nameOrArn)?.account ?? account) === account);
}

async function findIn(
  access: EksAccess,
  place: Place,
  account: string | undefined,
  only: readonly string[] | undefined,
  giveUp: AbortSignal,
): Promise<EksSearch['clusters']> {
  giveUp.throwIfAborted();
  const eks = access.eks(place);
  const names = unique(await untilAborted(eks.listNames(), giveUp)).filter(
    (name) => isSelected(access.settings, name) && (!only || only.includes(name)),
  );
  const described = await pLimit(DESCRIBES_AT_ONCE).map(names, async (name): Promise<EksSearch['clusters']> => {
    try {
      const cluster = await untilAborted(eks.describe(name), giveUp);
      return cluster && hasAll(access.settings.tags, cluster.tags) ? [{ cluster, place }] : [];
    } catch (error) {
      const [caller, region] = await untilAborted(
        Promise.all([access.caller(), eks.region()]),
        withGrace(giveUp, NAMING_GRACE_MS),
      ).catch(() => Promise.reject(error));
      const owner = account ?? caller.account;
      const arn = `arn:${caller.partition}:eks:${region}:${owner}:cluster/${name}`;
      return [{ cluster: { name, arn, account: owner, region }, trouble: storedFormOf(error) }];
    }
  });
  return described.flat();
}

function storedFormOf(error: unknown): StoredFailure {
  return { problem: problemOf(error), kind: error instanceof Failure ? error.kind : 'other' };
}

function failureOf({ problem, kind }: StoredFailure): Failure {
  return new Failure(problem.message, { hint: problem, kind });
}

export function findInEks(session: AwsSession, giveUp?: AbortSignal): FindFleet {
  return async ({ fleet }, { clusters }) => {
    const access = new EksAccess(session, fleet);
    const discovery = await discover(access, clusters, giveUp);
    // The sockets to each region's EKS would count against the limit of open files for the whole run.
    session.closeIdle();
    return fleetOf(discovery, access);
  };
}

/** The fleet that an earlier step of the same run found. */
export function foundBefore(session: AwsSession, discovery: EksSearch | undefined): FindFleet {
  return ({ fleet }) => (discovery ? fleetOf(discovery, new EksAccess(session, fleet)) : { targets: [] });
}

function fleetOf(discovery: EksSearch, access: EksAccess): Fleet {
  const { clusters, accounts, errors } = discovery;
  return {
    discovery,
    targets: clusters.map((found): Target =>
      'trouble' in found
        ? { identity: found.cluster, failure: failureOf(found.trouble) }
        : access.targetFor(found.cluster, found.place),
    ),
    accounts: accounts.map(({ id, troubles }) => ({ id, failures: troubles.map(failureOf) })),
    errors,
  };
}
