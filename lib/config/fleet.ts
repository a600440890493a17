import * as z from 'zod';
import { emptyByDefault, glob, list, noPairsByDefault, section, text } from '../base/values.ts';
import type { Numbers } from '../base/values.ts';

export const ACCOUNT_ID = /^\d{12}$/;
export const ACCOUNT_NUMBERS: Numbers = { minimum: 100_000_000_000, maximum: 999_999_999_999 };
export const REGION = /^[a-z]{2,4}(-[a-z]+)+-\d+$/;
const clusterPattern = glob(/^[\w*?-]+$/, 'one cluster name (not an ARN)');

export const fleetSection = section({
  regions: emptyByDefault(text(REGION, 'a region such as eu-west-1')).describe('Empty: our own region.'),
  accounts: z
    .preprocess(
      (input) => (input === 'organization' ? [input] : (input ?? [])),
      list(text(/^(\d{12}|organization)$/, 'an account id of 12 digits, or organization', ACCOUNT_NUMBERS)),
    )
    .prefault([])
    .meta({
      description: 'Account ids, or the word organization. Empty: our own account.',
      type: ['array', 'string', 'null'],
      pattern: '^organization$',
    }),
  roleName: text(/^[\w+=,.@-][\w+=,.@/-]*$/, 'a role name (not an ARN)')
    .prefault('kubesweep')
    .describe('The role assumed in other accounts.'),
  externalId: text(/^[\w+=,.@:/-]{2,1224}$/, 'an external id of letters, digits and _+=,.@:/-').optional(),
  include: list(clusterPattern).prefault(['*']),
  exclude: emptyByDefault(clusterPattern),
  tags: noPairsByDefault.describe('All must match.'),
}).describe('Which EKS clusters form the fleet.');

export type FleetSettings = z.output<typeof fleetSection>;
