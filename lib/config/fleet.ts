import * as z from 'zod';
import { emptyByDefault, expected, glob, list, noPairsByDefault, section, text } from '../base/values.ts';
import type { Numbers } from '../base/values.ts';

export const ACCOUNT_ID = /^\d{12}$/;
export const ACCOUNT_NUMBERS: Numbers = { minimum: 100_000_000_000, maximum: 999_999_999_999 };
export const REGION = /^[a-z]{2,4}(-[a-z]+)+-\d+$/;
const clusterPattern = glob(/^[\w*?-]+$/, 'one cluster name (not an ARN)');

const region = text(REGION, 'a region such as eu-west-1');
const AN_ACCOUNT = 'an account id of 12 digits';
const unit = text(
  /^(ou-[a-z0-9]{4,32}-[a-z0-9]{8,32}|r-[a-z0-9]{4,32})$/,
  "the id (not the name or ARN) of a unit such as ou-ab12-cdef3456, or of the organization's root such as r-ab12",
);

const regionsByAccount = z.record(
  z.string().regex(ACCOUNT_ID),
  z
    .array(region, expected('a list of regions such as [eu-west-1]'))
    .min(1, 'name a region, or leave the account out with clusters.excludeAccounts'),
  {
    error: (issue) =>
      issue.code === 'invalid_key'
        ? `a key here must be ${AN_ACCOUNT}`
        : expected('a map such as {"222222222222": [eu-west-1]}').error(issue),
  },
);

const fleetKeys = section({
  regions: emptyByDefault(region).describe("The regions to search. Empty: kubesweep's own."),
  accounts: z
    .preprocess(
      (input) => (input === 'organization' ? [input] : (input ?? [])),
      list(text(/^(\d{12}|organization)$/, 'an account id of 12 digits, or organization', ACCOUNT_NUMBERS)),
    )
    .prefault([])
    .meta({
      description: "Account ids, or the word `organization`. Empty: kubesweep's own account.",
      type: ['array', 'string', 'null'],
      pattern: '^organization$',
    }),
  excludeAccounts: emptyByDefault(text(ACCOUNT_ID, AN_ACCOUNT, ACCOUNT_NUMBERS)).describe(
    'Accounts that are never entered.',
  ),
  organizationalUnits: emptyByDefault(unit).describe(
    'Narrows `organization` to the accounts beneath these units, at any depth.',
  ),
  accountRegions: z
    .preprocess((input) => input ?? {}, regionsByAccount.meta({ type: ['object', 'null'] }))
    .prefault({})
    .describe('The regions to search in one account, in place of `regions`.'),
  roleName: text(/^[\w+=,.@-][\w+=,.@/-]*$/, 'a role name (not an ARN)')
    .prefault('kubesweep')
    .describe('The role to assume in other accounts.'),
  externalId: text(/^[\w+=,.@:/-]{2,1224}$/, 'an external id of letters, digits and _+=,.@:/-')
    .optional()
    .describe('Sent when that role is assumed.'),
  include: list(clusterPattern).prefault(['*']).describe('Patterns for the names of clusters.'),
  exclude: emptyByDefault(clusterPattern).describe('Patterns for clusters to leave out. It wins over `include`.'),
  tags: noPairsByDefault.describe('EKS tags that a cluster must all have.'),
});

export type FleetSettings = z.output<typeof fleetKeys>;

export const fleetSection = fleetKeys.superRefine(refuseIdleKeys).describe('Which EKS clusters form the fleet.');

/** A key that does nothing leaves its author believing that the fleet is other than it is. */
function refuseIdleKeys(fleet: FleetSettings, context: z.RefinementCtx): void {
  if (isOrganization(fleet)) return;
  const refuse = (message: string, ...path: string[]): void => context.addIssue({ code: 'custom', path, message });
  if (fleet.organizationalUnits.length > 0)
    refuse('this narrows the organization, so it needs `accounts: organization`', 'organizationalUnits');
  for (const account of Object.keys(fleet.accountRegions)) {
    if (fleet.accounts.length > 0 && !fleet.accounts.includes(account))
      refuse('this account is not in the fleet; add it to clusters.accounts', 'accountRegions', account);
  }
}

export function isOrganization({ accounts }: FleetSettings): boolean {
  return accounts.includes('organization');
}

/** Empty where the policy names none. */
export function regionsOf({ regions, accountRegions }: FleetSettings, account: string | undefined): string[] {
  return accountRegions[account ?? ''] ?? regions;
}
