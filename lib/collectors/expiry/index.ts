import { isKind, NAMESPACES } from '../../kube/objects/resources.ts';
import type { Resource } from '../../kube/objects/resources.ts';
import { writtenSchema } from '../../kube/objects/written.ts';
import type { WrittenMeta } from '../../kube/objects/written.ts';
import type { Collector } from '../collector.ts';
import type { Judgement, Scan } from '../scan.ts';
import { keep } from '../verdict.ts';
import type { Verdict } from '../verdict.ts';
import { EXPIRY_REASONS, judgeExpiry } from './judge.ts';
import { expirySettings } from './settings.ts';
import type { ExpirySettings } from './settings.ts';

export const expiry: Collector<ExpirySettings> = {
  settings: expirySettings,
  reasons: EXPIRY_REASONS,
  kinds: [],
  namedKinds: ({ resources }) => resources.map((name) => ({ name })),
  rights: () => [],
  whyIdle: ({ resources }) => (resources.length === 0 ? keep('Disabled', 'expiry.resources is empty') : undefined),
  scan: (scan, settings) =>
    scan.eachKind(
      settings.resources,
      (name) => name,
      (resource) => (isKind(resource, NAMESPACES) ? scanNamespaces : scanKind)(scan, resource, settings),
    ),
  advise: ({ marks }) => (marks.length === 0 ? ['expiry.marks is empty, so nothing expires'] : []),
  decidedBy: {
    Disabled: ['expiry.resources'],
    NoExpiryMark: ['expiry.marks'],
    RecentlyMarked: ['expiry.grace'],
    Expired: ['expiry'],
  },
};

function scanKind(scan: Scan, resource: Resource, settings: ExpirySettings): Promise<Judgement[]> {
  return scan.list(resource, writtenSchema, { form: 'metadata' }, ({ metadata }) =>
    scan.judge({ resource, metadata, verdict: judgeExpiry(metadata, [], settings, scan.now) }),
  );
}

/** What a Namespace holds can only put its end off, so that is read only for one that would go without it. */
async function scanNamespaces(scan: Scan, resource: Resource, settings: ExpirySettings): Promise<Judgement[]> {
  const alone = (metadata: WrittenMeta): Verdict => judgeExpiry(metadata, [], settings, scan.now);
  const all = await scan.list(resource, writtenSchema, { form: 'metadata' }, ({ metadata }) => metadata);
  const due = new Set(all.filter((each) => scan.scope.selects(each.name) && alone(each).decision === 'change'));
  const contentsIn = scan.contentsIn([...due].map(({ name }) => name));

  const judge = async (metadata: WrittenMeta): Promise<Judgement> => {
    if (!due.has(metadata)) return scan.judge({ resource, metadata, verdict: alone(metadata) });
    const contents = await contentsIn(metadata.name).catch((error: unknown) => scan.fail(error));
    if (!contents)
      return scan.judge({ resource, metadata, verdict: keep('Unreadable', 'what it holds could not be read') });
    const current = (): Verdict =>
      judgeExpiry(metadata, contents.value.alongWith({ resource, ...metadata }), settings, scan.now);
    return scan.judge({ resource, metadata, verdict: current(), recheck: { facts: [contents], judge: current } });
  };
  return Promise.all(all.map(judge));
}
