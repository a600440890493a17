import type { Evidence } from '../../cluster/evidence.ts';
import { hasEnded } from '../../kube/objects/pod.ts';
import type { Pod } from '../../kube/objects/pod.ts';
import { PODS } from '../../kube/objects/resources.ts';
import type { Proposal, Raw, Scan } from '../scan.ts';
import { waitsForOwner } from './dead.ts';
import type { PodFacts } from './facts.ts';
import { judgePod } from './judge.ts';
import { countsAsStuck, readPods } from './read.ts';
import type { PodSettings } from './settings.ts';
import { StuckFacts } from './stuck-facts.ts';
import { isOverdue, mayStillRun } from './stuck.ts';

type ReadFacts = (evidence: Evidence) => Promise<Omit<PodFacts, 'now'>>;

export async function scanPods(scan: Scan, settings: PodSettings): Promise<boolean> {
  const propose = (pod: Pod, raw: Raw | undefined, read: ReadFacts | undefined): void =>
    scan.propose(PODS, pod.metadata, raw, proposalFor(pod, settings, scan.now, read));

  // Stuck pods wait until all are counted. By uid, since one that ends between two lists is in both.
  const stuck = new Map<string, { pod: Pod; raw: Raw | undefined }>();
  await readPods(scan, settings, (pod, raw) => {
    const { uid, deletionTimestamp } = pod.metadata;
    if (isOverdue(deletionTimestamp, settings.stuck, scan.now)) stuck.set(uid, { pod, raw: scan.hold(raw) });
    else propose(pod, () => raw, hasEnded(pod) && waitsForOwner(pod, settings.dead) ? readRunningOwner : undefined);
  });

  const counted = [...stuck.values()].filter(({ pod }) => countsAsStuck(scan, settings, scan.scope, pod.metadata));
  const facts = new StuckFacts(scan, settings, counted.length);
  for (const { pod, raw } of stuck.values())
    propose(pod, raw, mayStillRun(pod) ? (evidence) => facts.of(pod, evidence) : undefined);
  return true;
}

function proposalFor(pod: Pod, settings: PodSettings, now: number, read: ReadFacts | undefined): Proposal {
  const verdict = judgePod(pod, settings, { now });
  return {
    verdict,
    confirm: read && (async (evidence) => judgePod(pod, settings, { now, ...(await read(evidence)) })),
    node: pod.nodeName,
    isTrial: settings.failing.mode === 'plan' && verdict.decision !== 'keep' && verdict.action === 'evict',
  };
}

async function readRunningOwner(evidence: Evidence): Promise<Omit<PodFacts, 'now'>> {
  const [controller] = await evidence.controllers();
  if (!controller) return {};
  const { named, owner } = controller;
  const isOver = owner === 'gone' || (owner !== 'notDumped' && owner.hasFinished);
  return { runningOwner: isOver ? undefined : `${named.kind} ${named.name}` };
}
