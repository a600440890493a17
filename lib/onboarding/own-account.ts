import { unique } from '../base/collections.ts';
import { InputError, messageOf } from '../base/errors.ts';
import type { Problem } from '../base/problem.ts';
import { regionsOf } from '../config/fleet.ts';
import type { FleetSettings } from '../config/fleet.ts';
import { parseClusterArn } from '../contract/cluster.ts';
import { accountSources } from '../fleet/clusters/accounts.ts';
import type { EksAccess } from '../fleet/clusters/eks-access.ts';

const MOST_NAMED = 10;
const USE_THEIRS =
  "run the same command with an administrator's credentials for that account, and the policy as --config FILE";

/**
 * The part of the fleet that is in the caller's account. The member role can only look at clusters, and must not be
 * able to give itself rights, so no other account can be onboarded through it.
 */
export async function fleetInOwnAccount(
  access: EksAccess,
  named: readonly string[] | undefined,
  signal: AbortSignal,
): Promise<{ fleet: FleetSettings; warnings: Problem[] }> {
  const { settings } = access;
  const { account } = await access.caller();
  const refuse = (why: string): InputError => new InputError(`your credentials are for account ${account}, ${why}`);
  const foreign = named?.find((each) => (parseClusterArn(each)?.account ?? account) !== account);
  if (foreign) throw refuse(`and ${foreign} is in another; ${USE_THEIRS}`);
  if (settings.excludeAccounts.includes(account)) throw refuse('which clusters.excludeAccounts leaves out');

  const sources = await Promise.allSettled(accountSources(access, signal));
  const listed = sources.flatMap((source) => (source.status === 'fulfilled' ? source.value.accounts : []));
  const ids = unique(listed.map((id) => id ?? account)).filter((id) => !settings.excludeAccounts.includes(id));
  // A member account may not list its organization.
  const unlisted = sources.find((source) => source.status === 'rejected');
  if (!unlisted && !ids.includes(account))
    throw refuse(`which is not in the fleet; for each account that is, ${USE_THEIRS}`);

  const others = ids.filter((id) => id !== account);
  const warnings: Problem[] = [];
  if (unlisted) {
    const unsure = ids.includes(account) ? '' : ', without a check that it is in the fleet';
    warnings.push({ message: `only account ${account} is onboarded${unsure}: ${messageOf(unlisted.reason)}` });
  } else if (others.length > 0 && !named?.every((each) => parseClusterArn(each))) {
    const rest = others.length > MOST_NAMED ? `${others.length} more` : others.join(', ');
    warnings.push({
      message: `your credentials reach only the clusters of account ${account}, and the fleet also has ${rest}`,
      hint: `For each other account, ${USE_THEIRS}.`,
    });
  }
  const own = { accounts: [], excludeAccounts: [], organizationalUnits: [], accountRegions: {} };
  return { fleet: { ...settings, ...own, regions: regionsOf(settings, account) }, warnings };
}
