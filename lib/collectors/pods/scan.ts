import { getOrAdd } from '../../base/collections.ts';
import { SECOND } from '../../base/duration.ts';
import { Failure } from '../../base/errors.ts';
import type { Evidence, Link } from '../../cluster/evidence.ts';
import { Fact } from '../../cluster/facts.ts';
import { naming } from '../../cluster/unread.ts';
import { nodeSchema } from '../../kube/objects/node.ts';
import { hasEnded } from '../../kube/objects/pod.ts';
import type { Pod } from '../../kube/objects/pod.ts';
import { NODES, PODS } from '../../kube/objects/resources.ts';
import { NotInDump } from '../../kube/reader.ts';
import type { Proposal, Raw, Scan } from '../scan.ts';
import { waitsForOwner } from './dead.ts';
import type { PodFacts } from './facts.ts';
import { judgePod } from './judge.ts';
import { countsAsStuck, countStuckPods, readPods } from './read.ts';
import type { PodSettings } from './settings.ts';
import { describeOutage, isDeadNode, isOverdue, mayStillRun, riskOfRunningTwice } from './stuck.ts';

/** How long a node that came back to life during a sweep can go unseen. */
const NODE_MAX_AGE_MS = 10 * SECOND;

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
  const readStuckFacts = stuckFactsReader(scan, settings, counted.length);
  for (const { pod, raw } of stuck.values())
    propose(pod, raw, mayStillRun(pod) ? (evidence) => readStuckFacts(pod, evidence) : undefined);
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

/** It looks for a reason not to force a pod, and only if there is one asks whether the node is dead. */
function stuckFactsReader(
  scan: Scan,
  settings: PodSettings,
  stuckSeen: number,
): (pod: Pod & { nodeName: string }, evidence: Evidence) => ReturnType<ReadFacts> {
  const nodes = new Map<string, Fact<boolean>>();
  let outages: Promise<string | undefined> | undefined;
  return async (pod, evidence) => {
    const ownRisk = riskOfRunningTwice(pod, settings.stuck);
    const workloadRisk = ownRisk ? undefined : riskOfWorkload(await evidence.controllers());
    const outage = ownRisk || workloadRisk ? undefined : await (outages ??= findOutage(scan, settings, stuckSeen));
    if (!ownRisk && !workloadRisk && !outage) return {};
    const node = getOrAdd(nodes, pod.nodeName, () => new Fact(NODE_MAX_AGE_MS, () => readIsDead(scan, pod.nodeName)));
    return { workloadRisk, outage, nodeIsDead: await evidence.facts.get(node) };
  };
}

function riskOfWorkload(controllers: readonly Link[]): string | undefined {
  if (controllers.some(({ owner }) => owner === 'notDumped')) return 'its workload could not be read';
  const recreates = controllers.some(({ owner }) => typeof owner === 'object' && owner.recreates);
  return recreates ? 'its Deployment must never run two versions at once' : undefined;
}

/** A narrowed run has seen only part of the policy's scope, and an outage elsewhere in it is still an outage. */
async function findOutage(scan: Scan, settings: PodSettings, stuckSeen: number): Promise<string | undefined> {
  const { stuck } = settings;
  if (!scan.scope.isNarrowed || stuck.outageAbove === 'disabled') return describeOutage(stuckSeen, stuck);
  try {
    return describeOutage(await countStuckPods(scan, settings, await scan.scope.whole()), stuck);
  } catch (error) {
    scan.fail(Failure.within("stuck pods could not be counted over the policy's whole scope", error));
    return 'an outage cannot be ruled out';
  }
}

async function readIsDead(scan: Scan, name: string): Promise<boolean> {
  try {
    const raw = await scan.reader.get(NODES, { name });
    if (raw === undefined) return isDeadNode(undefined);
    const node = nodeSchema.safeParse(raw).data;
    return node !== undefined && isDeadNode(node);
  } catch (error) {
    if (!(error instanceof NotInDump)) return naming('get', NODES)(error);
    scan.fail(error);
    return false;
  }
}
