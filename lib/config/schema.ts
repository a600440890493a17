import * as z from 'zod';
import {
  countOrDisabled,
  durationOrDisabled,
  emptyByDefault,
  flag,
  glob,
  list,
  mapOf,
  noPairsByDefault,
  pairs,
  rateOrDisabled,
  section,
  timeout,
  wholeNumber,
  word,
} from '../base/values.ts';
import { COLLECTOR_SECTIONS } from '../collectors/index.ts';
import { uncheckedKind } from '../collectors/section.ts';
import { MODES } from '../contract/event.ts';
import { namespacePattern } from '../kube/objects/names.ts';
import { ACCOUNT_NUMBERS, fleetSection } from './fleet.ts';
import { freezeList } from './freeze.ts';
import { eventsSection } from './kube-events.ts';

const EKS_STATUSES = ['CREATING', 'ACTIVE', 'UPDATING', 'DELETING', 'FAILED', 'PENDING'] as const;

const namespaces = section({
  include: list(namespacePattern)
    .prefault(['*'])
    .describe('Patterns for the names of namespaces. An empty list selects nothing.'),
  exclude: emptyByDefault(namespacePattern).describe('Patterns for namespaces to leave out. It wins over `include`.'),
  labels: noPairsByDefault.describe('Labels that the Namespace must all have.'),
});

const limits = section({
  maxChanges: countOrDisabled
    .prefault(5000)
    .describe('The most changes to make. The rest are deferred to the next run.'),
  abortAbove: countOrDisabled
    .prefault('disabled')
    .describe('With more candidates than this, all are blocked, and the cluster is `partial`.'),
  concurrency: wholeNumber(1, 256)
    .prefault(16)
    .describe(
      'How many requests may be in flight, from 1 to 256. Reads, writes and the Lease can always have one each.',
    ),
  changesPerSecond: rateOrDisabled.prefault('disabled').describe('The fastest pace of changes. It may be a fraction.'),
  requestTimeout: timeout.prefault('30s').describe('How long to wait for one reply.'),
  clusterTimeout: timeout.prefault('10m').describe("How long the cluster's whole sweep may take."),
}).describe('For each cluster and run.');

const settingsShape = {
  mode: word(MODES)
    .optional()
    .describe('`plan` or `apply`. Unset: the Lambda only plans, and `kubesweep apply` applies.'),
  freeze: freezeList,
  via: word(['direct', 'relay', 'elsewhere'])
    .prefault('direct')
    .describe('The way to an EKS cluster: `direct`, `relay` or `elsewhere`.'),
  proxyUrl: z
    // The value is not quoted back: it may hold a password.
    .url({ protocol: /^https?$/, error: 'expected a URL such as http://proxy.internal:3128' })
    .optional()
    .describe('An HTTP proxy on the way to the API server.'),
  namespaces,
  limits,
  ...COLLECTOR_SECTIONS,
  deleteVolumes: flag.prefault(false).describe('Let kubesweep delete storage, and whatever would take storage along.'),
  unchecked: emptyByDefault(uncheckedKind).describe(
    'Kinds that are not looked at before a deletion takes them along. Names, or patterns for full names.',
  ),
  alerts: section({
    blockedFor: durationOrDisabled
      .prefault('6h')
      .describe('How long something may stay blocked before it raises an alert. It can be `disabled`.'),
    remindAfter: durationOrDisabled
      .prefault('1d')
      .describe('The least time between an alert and its reminder. It can be `disabled`.'),
  }),
  events: eventsSection,
  archive: section({
    redact: flag
      .prefault(true)
      .describe('The archive gets only those parts of an object that are known to hold no secret.'),
    secrets: flag.prefault(false).describe("An undo copy holds a Secret's data."),
  }),
};

/** What can differ from cluster to cluster. A cluster's own parameter holds one of these. */
export const settingsSchema = mapOf(settingsShape);

const matchSchema = mapOf({
  name: glob(/^[^\s,]+$/, 'one cluster name')
    .refine((name) => !name.startsWith('arn:'), 'an ARN never matches here; use name, account and region')
    .optional()
    .describe("A pattern for the cluster's name."),
  account: glob(/^(\d{12}|[\d?]*[*?][\d*?]*)$/, 'an account id of 12 digits', ACCOUNT_NUMBERS)
    .optional()
    .describe('A pattern for its account.'),
  region: glob(/^[a-z0-9*?-]+$/, 'a region')
    .optional()
    .describe('A pattern for its region.'),
  status: word(EKS_STATUSES).optional().describe('Its status in EKS, such as ACTIVE.'),
  tags: pairs.optional().describe('EKS tags that it must all have.'),
});

/** Checking them against each other takes quadratic time. */
export const MAX_OVERRIDES = 500;

export const policySchema = mapOf({
  clusters: fleetSection,
  ...settingsShape,
  overrides: emptyByDefault(mapOf({ match: matchSchema, ...settingsShape }))
    .refine(
      (overrides) => overrides.length <= MAX_OVERRIDES,
      `more than ${MAX_OVERRIDES} overrides; match clusters by pattern or tag`,
    )
    .describe('Settings for the clusters that match, applied in order.'),
}).meta({ title: 'kubesweep policy' });

export type Settings = z.output<typeof settingsSchema>;
export type PolicyDocument = z.output<typeof policySchema>;
export type Match = z.output<typeof matchSchema>;
export type Limits = Settings['limits'];
