import { untilAborted } from '../../base/abort.ts';
import { unique } from '../../base/collections.ts';
import { Failure } from '../../base/errors.ts';
import type { Problem } from '../../base/problem.ts';
import { isOrganization } from '../../config/fleet.ts';
import type { FleetSettings } from '../../config/fleet.ts';
import type { EksAccess } from './eks-access.ts';

export interface AccountList {
  /** Undefined stands for our own account, where its id does not matter. */
  accounts: (string | undefined)[];
  warnings?: Problem[];
}

/** The accounts that the policy asks for, before `excludeAccounts`: those it names, and each list from Organizations. */
export function accountSources(access: EksAccess, giveUp: AbortSignal): Promise<AccountList>[] {
  const { settings } = access;
  if (settings.accounts.length === 0) return [ownAccount(access, giveUp)];
  const named = Promise.resolve({ accounts: settings.accounts.filter((account) => account !== 'organization') });
  return isOrganization(settings) ? [named, ...members(access, giveUp)] : [named];
}

async function ownAccount(access: EksAccess, giveUp: AbortSignal): Promise<AccountList> {
  const { excludeAccounts, accountRegions } = access.settings;
  if (excludeAccounts.length === 0 && Object.keys(accountRegions).length === 0) return { accounts: [undefined] };
  return { accounts: [(await inTime('learn who we are in AWS', access.caller(), giveUp)).account] };
}

function members({ session, settings }: EksAccess, giveUp: AbortSignal): Promise<AccountList>[] {
  const loading = import('../../aws/organization.ts').then(({ Organization }) => new Organization(session));
  const all = async (): Promise<AccountList> => ({
    accounts: await inTime("list the organization's accounts", (await loading).accounts(), giveUp),
  });
  const beneath = async (unit: string): Promise<AccountList> => {
    const accounts = await inTime(`list the accounts beneath ${unit}`, (await loading).accountsBeneath(unit), giveUp);
    const empty = { message: `clusters.organizationalUnits names ${unit}, which has no active account beneath it` };
    return { accounts, warnings: accounts.length === 0 ? [empty] : [] };
  };
  return settings.organizationalUnits.length > 0 ? unique(settings.organizationalUnits).map(beneath) : [all()];
}

/** The ids in the policy that change nothing, given every account that its sources listed. */
export function idleIds(settings: FleetSettings, listed: ReadonlySet<string | undefined>): Problem[] {
  const { excludeAccounts, accountRegions } = settings;
  const strayExclusions = unique(excludeAccounts).filter((id) => !listed.has(id));
  const strayRegions = Object.keys(accountRegions).filter((id) => !listed.has(id) || excludeAccounts.includes(id));
  return [
    ...strayExclusions.map((id) => ({
      message: `clusters.excludeAccounts names ${id}, which would not be in the fleet anyway`,
      hint: 'If the id is mistyped, the account that it was meant for is still swept.',
    })),
    ...strayRegions.map((id) => ({
      message: `clusters.accountRegions names ${id}, which is not in the fleet`,
      hint: 'Check the id, and clusters.accounts, excludeAccounts and organizationalUnits.',
    })),
  ];
}

/** Names the call that was given up, where no account or region would. */
export function inTime<T>(what: string, call: Promise<T>, giveUp: AbortSignal): Promise<T> {
  return untilAborted(call, giveUp).catch((error: unknown) =>
    Promise.reject(error === giveUp.reason ? Failure.within(`cannot ${what}`, error) : error),
  );
}
