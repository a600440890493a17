import type { Duration } from '../../base/duration.ts';
import { WITHOUT_WATCH } from '../../cluster/rights.ts';
import { objectSchema } from '../../kube/objects/meta.ts';
import { SECRETS } from '../../kube/objects/resources.ts';
import type { Collector } from '../collector.ts';
import { readPeers } from '../peers.ts';
import type { Peers } from '../peers.ts';
import type { Proposal, Scan } from '../scan.ts';
import { keep } from '../verdict.ts';
import { HELM_REASONS, judgeAge, recordGuards } from './judge.ts';
import { RECORD_SELECTOR, recordOf } from './record.ts';
import type { HelmRecord } from './record.ts';
import { Releases } from './releases.ts';
import { helmSettings } from './settings.ts';
import type { HelmSettings } from './settings.ts';

const NO_RECORD = { verdict: keep('NotHelmRecord', "it lacks the name or the labels of a Helm release's record") };

export const helm: Collector<HelmSettings> = {
  settings: helmSettings,
  reasons: HELM_REASONS,
  takes: 'old records of Helm releases',
  kinds: [SECRETS],
  labelSelector: RECORD_SELECTOR,
  hasNoUndo: true,
  rights: (possible) =>
    possible.some(({ after }) => after !== 'disabled')
      ? [
          { resource: SECRETS, verb: 'list', where: 'scope' },
          { resource: SECRETS, verb: 'watch', where: 'scope', applyOnly: true, ifMissing: WITHOUT_WATCH },
          { resource: SECRETS, verb: 'delete', where: 'scope', applyOnly: true },
        ]
      : [],
  whyIdle: ({ after }) => (after === 'disabled' ? keep('Disabled', 'helm.after is disabled') : undefined),
  scan: scanRecords,
  suggestion: {
    settings: { after: '30d' },
    note: 'The deployed record, the one that a rollback needs and the newest of each release always stay.',
  },
  decidedBy: {
    Disabled: ['helm.after'],
    RecentlyReplaced: ['helm.after'],
    AmongNewest: ['helm.keep'],
    OldRecord: ['helm.after', 'helm.keep'],
  },
};

/** Every read asks for metadata alone: a record's data holds the release's values, passwords included. */
async function scanRecords(scan: Scan, { after, keep: kept }: HelmSettings): Promise<boolean> {
  if (after === 'disabled') return false;
  const records = { form: 'brief', labelSelector: RECORD_SELECTOR } as const;
  const peersIn = await readPeers(scan, SECRETS, objectSchema, records, () => new Releases(kept));
  await scan.each(SECRETS, objectSchema, scan.isDetailed ? { form: 'brief' } : records, ({ metadata }, raw) => {
    const record = recordOf(metadata);
    const proposal = record ? proposalFor(record, peersIn(metadata.namespace), after, scan.now) : NO_RECORD;
    scan.propose(SECRETS, metadata, () => raw, proposal);
  });
  return true;
}

function proposalFor(record: HelmRecord, peers: Peers<Releases>, after: Duration, now: number): Proposal {
  return peers.unless(recordGuards, record, judgeAge(record, peers.summary, after, now));
}
