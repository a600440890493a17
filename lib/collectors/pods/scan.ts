import { Cached } from '../../base/cached.ts';
import { getOrAdd } from '../../base/collections.ts';
import { SECOND } from '../../base/duration.ts';
import { Failure } from '../../base/errors.ts';
import { controllerOf } from '../../kube/objects/meta.ts';
import { nodeSchema } from '../../kube/objects/node.ts';
import type { Pod } from '../../kube/objects/pod.ts';
import { NODES, PODS, STATEFUL_SETS } from '../../kube/objects/resources.ts';
import type { Found, Judgement, Recheck, Scan } from '../scan.ts';
import { keep, leadOf } from '../verdict.ts';
import { judgePod } from './judge.ts';
import { countStuckPods, readPods } from './read.ts';
import type { Held } from './read.ts';
import type { PodVerdict } from './reasons.ts';
import type { PodSettings } from './settings.ts';
import { describeOutage, isDeadNode, isOverdue } from './stuck.ts';
import type { Facts } from './stuck.ts';
import { readWorkloads } from './workload.ts';

/** How long a node that came back to life during a sweep can go unseen. */
const NODE_MAX_AGE_MS = 10 * SECOND;

export async function scanPods(scan: Scan, settings: PodSettings): Promise<Judgement[]> {
  const verdictOn = (pod: Pod, facts: Partial<Facts>): PodVerdict =>
    judgePod(pod, settings, { now: scan.now, outage: undefined, nodeIsDead: false, ...facts });
  const judge = (pod: Pod, facts: Partial<Facts>, more?: Pick<Found, 'raw' | 'recheck'>): Judgement => {
    const verdict = verdictOn(pod, facts);
    const isTrial = settings.failing.mode === 'plan' && verdict.decision !== 'keep' && verdict.action === 'evict';
    return scan.judge({ resource: PODS, metadata: pod.metadata, node: pod.nodeName, verdict, isTrial, ...more });
  };
  const reasonOf = (pod: Pod, facts: Partial<Facts>): string => {
    const judgement = judge(pod, facts);
    return typeof judgement === 'string' ? judgement : leadOf(judgement.verdict).reason;
  };
  const turnsOnWorkload = (pod: Pod, facts: Partial<Facts>): boolean =>
    controllerOf(pod.metadata) !== undefined &&
    verdictOn(pod, facts).decision === 'change' &&
    reasonOf(pod, facts) !== reasonOf(pod, { ...facts, workload: 'unreadable' });

  const { judgements, held, stuck } = await readPods(scan, settings, (pod, raw) =>
    isOverdue(pod.metadata.deletionTimestamp, settings.stuck, scan.now) ||
    (pod.ownerKind === STATEFUL_SETS.kind && turnsOnWorkload(pod, {}))
      ? { pod, raw: scan.hold(raw) }
      : judge(pod, {}, { raw: () => raw }),
  );

  // The count, the workloads and the nodes are read only where a verdict turns on them. What cannot be read holds the pod.
  const turnsOnOutage = held.some(({ pod }) => reasonOf(pod, { outage: 'assumed' }) === 'Outage');
  const outage = turnsOnOutage ? await findOutage(scan, settings, stuck) : undefined;
  const workloads = await readWorkloads(
    scan,
    held.flatMap(({ pod }) => (turnsOnWorkload(pod, { outage }) ? [pod] : [])),
  );
  const nodes = new Map<string, Cached<boolean>>();

  const judgeHeld = async ({ pod, raw }: Held): Promise<Judgement> => {
    const { nodeName } = pod;
    const workload = workloads.get(pod);
    const facts = (): Partial<Facts> => ({ outage, workload: workload?.value });
    if (nodeName === undefined || !['MayStillRun', 'Outage'].includes(reasonOf(pod, facts()))) {
      const recheck = workload && { facts: [workload], judge: () => verdictOn(pod, facts()) };
      return judge(pod, facts(), { raw, recheck });
    }
    const isDead = getOrAdd(
      nodes,
      nodeName,
      () => new Cached(NODE_MAX_AGE_MS, () => readIsDead(scan, nodeName), false),
    );
    await isDead.current().catch((error: unknown) => scan.fail(error));
    return judge(pod, { ...facts(), nodeIsDead: isDead.value }, { raw, recheck: stillDead(nodeName, isDead) });
  };
  return judgements.concat(await Promise.all(held.map(judgeHeld)));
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

async function readIsDead({ reader }: Scan, name: string): Promise<boolean> {
  const raw = await reader.get(NODES, { name });
  if (raw === undefined) return isDeadNode(undefined);
  const node = nodeSchema.safeParse(raw).data;
  return node !== undefined && isDeadNode(node);
}

function stillDead(nodeName: string, isDead: Cached<boolean>): Recheck {
  return {
    facts: [isDead],
    judge: (before) => (isDead.value ? before : keep('MayStillRun', `node ${nodeName} is back`)),
  };
}
