import { isKind, NAMESPACES } from '../../kube/objects/resources.ts';
import type { Resource } from '../../kube/objects/resources.ts';
import { writtenSchema } from '../../kube/objects/written.ts';
import type { Collector } from '../collector.ts';
import type { Proposal, Scan } from '../scan.ts';
import { keep } from '../verdict.ts';
import { readDeployed } from './deployed.ts';
import { EXPIRY_REASONS, judgeExpiry } from './judge.ts';
import { expirySettings } from './settings.ts';
import type { ExpirySettings } from './settings.ts';

export const expiry: Collector<ExpirySettings> = {
  settings: expirySettings,
  reasons: EXPIRY_REASONS,
  takes: 'objects whose expiry mark has run out',
  kinds: [],
  namedKinds: ({ resources }) => resources.map((name) => ({ name })),
  rights: () => [],
  whyIdle: ({ resources }) => (resources.length === 0 ? keep('Disabled', 'expiry.resources is empty') : undefined),
  async scan(scan, settings) {
    await scan.eachKind((ofKind, resource) => scanKind(ofKind, resource, settings));
    return true;
  },
  advise: ({ marks }) => (marks.length === 0 ? ['expiry.marks is empty, so nothing expires'] : []),
  decidedBy: {
    Disabled: ['expiry.resources'],
    NoExpiryMark: ['expiry.marks'],
    RecentlyMarked: ['expiry.grace'],
    Expired: ['expiry'],
  },
};

function scanKind(scan: Scan, resource: Resource, settings: ExpirySettings): Promise<void> {
  const { now } = scan;
  const deployedIn = isKind(resource, NAMESPACES) ? readDeployed(scan.reader) : undefined;
  return scan.each(resource, writtenSchema, { form: 'metadata' }, ({ metadata }) => {
    // What a Namespace holds can only put its end off, so that is read only for one that would go without it.
    // Once it is terminating, the writes in it are those of its teardown.
    const confirm: Proposal['confirm'] =
      deployedIn && metadata.deletionTimestamp === undefined
        ? async (evidence) => judgeExpiry(metadata, await deployedIn(metadata.name, evidence), settings, now)
        : undefined;
    scan.propose(resource, metadata, undefined, { verdict: judgeExpiry(metadata, [], settings, now), confirm });
  });
}
