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
  include: list(namespacePattern).prefault(['*']).describe('An empty list selects nothing.'),
  exclude: emptyByDefault(namespacePattern).describe('Always wins, and later layers only add to it.'),
  labels: noPairsByDefault.describe('All must match.'),
});

const limits = section({
  maxChanges: countOrDisabled.prefault(5000).describe('The rest is deferred to the next run.'),
  abortAbove: countOrDisabled.prefault('disabled').describe('With more candidates than this, all are blocked.'),
  concurrency: wholeNumber(1, 256).prefault(16).describe('Requests in flight.'),
  changesPerSecond: rateOrDisabled.prefault('disabled'),
  requestTimeout: timeout.prefault('30s'),
  clusterTimeout: timeout.prefault('10m'),
}).describe('For each cluster and run.');

const settingsShape = {
  mode: word(MODES).optional().describe('Unset: the Lambda plans and `kubesweep apply` applies. plan binds both.'),
  freeze: freezeList,
  via: word(['direct', 'relay', 'elsewhere'])
    .prefault('direct')
    .describe('The way to an EKS cluster. elsewhere: something else sweeps it.'),
  proxyUrl: z
    // The value is not quoted back: it may hold a password.
    .url({ protocol: /^https?$/, error: 'expected a URL such as http://proxy.internal:3128' })
    .optional()
    .describe('An HTTP proxy on the way to the API server.'),
  namespaces,
  limits,
  ...COLLECTOR_SECTIONS,
  deleteVolumes: flag
    .prefault(false)
    .describe('Lets claims, volumes and snapshots go, and whatever would take one along.'),
  unchecked: emptyByDefault(uncheckedKind).describe('Kinds that are not looked at before a deletion takes them along.'),
  alerts: section({
    blockedFor: durationOrDisabled
      .prefault('6h')
      .describe('An alert is sent when a cluster first has something blocked this long, and when it has none.'),
    remindAfter: durationOrDisabled
      .prefault('1d')
      .describe('A reminder is sent this often while a cluster stays not ready, or more in it becomes overdue.'),
  }),
  events: eventsSection,
  archive: section({
    redact: flag.prefault(true).describe('A saved object keeps only what is known to hold no secret.'),
    secrets: flag.prefault(false).describe("An undo copy holds a Secret's data."),
  }),
};

/** What can differ from cluster to cluster. A cluster's own parameter holds one of these. */
export const settingsSchema = mapOf(settingsShape);

const matchSchema = mapOf({
  name: glob(/^[^\s,]+$/, 'one cluster name')
    .refine((name) => !name.startsWith('arn:'), 'an ARN never matches here; use name, account and region')
    .optional(),
  account: glob(/^(\d{12}|[\d?]*[*?][\d*?]*)$/, 'an account id of 12 digits', ACCOUNT_NUMBERS).optional(),
  region: glob(/^[a-z0-9*?-]+$/, 'a region').optional(),
  status: word(EKS_STATUSES).optional(),
  tags: pairs.optional(),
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
export type NamespaceSettings = Settings['namespaces'];
export type Limits = Settings['limits'];
