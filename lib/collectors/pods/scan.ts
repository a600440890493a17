import { Cached } from '../../base/cached.ts';
import { getOrAdd } from '../../base/collections.ts';
import { SECOND } from '../../base/duration.ts';
import { Failure } from '../../base/errors.ts';
import { nodeSchema } from '../../kube/objects/node.ts';
import type { Pod } from '../../kube/objects/pod.ts';
import { NODES, PODS } from '../../kube/objects/resources.ts';
import type { Found, Judgement, Recheck, Scan } from '../scan.ts';
import { keep, leadOf } from '../verdict.ts';
import { judgePod } from './judge.ts';
import { countStuckPods, readPods } from './read.ts';
import type { Overdue } from './read.ts';
import type { PodSettings } from './settings.ts';
import { describeOutage, isDeadNode } from './stuck.ts';
import type { StuckFacts } from './stuck.ts';

/** How long a node that came back to life during a sweep can go unseen. */
const NODE_MAX_AGE_MS = 10 * SECOND;

export async function scanPods(scan: Scan, settings: PodSettings): Promise<Judgement[]> {
  const judge = (pod: Pod, facts: Partial<StuckFacts>, more?: Pick<Found, 'raw' | 'recheck'>): Judgement => {
    const verdict = judgePod(pod, settings, { now: scan.now, outage: undefined, nodeIsDead: false, ...facts });
    return scan.judge({ resource: PODS, metadata: pod.metadata, node: pod.nodeName, verdict, ...more });
  };
  const reasonOf = (pod: Pod, facts: Partial<StuckFacts>): string => {
    const judgement = judge(pod, facts);
    return typeof judgement === 'string' ? judgement : leadOf(judgement.verdict).reason;
  };

  const { judgements, overdue, stuck } = await readPods(scan, settings, (pod, raw) =>
    judge(pod, {}, { raw: () => raw }),
  );

  // The count and the nodes are read only where a verdict turns on them. What cannot be read blocks the pod.
  const turnsOnOutage = overdue.some(({ pod }) => reasonOf(pod, { outage: 'assumed' }) === 'Outage');
  const outage = turnsOnOutage ? await findOutage(scan, settings, stuck) : undefined;
  const nodes = new Map<string, Cached<boolean>>();

  const judgeOverdue = async ({ pod, raw }: Overdue): Promise<Judgement> => {
    const { nodeName } = pod;
    if (nodeName === undefined || !['MayStillRun', 'Outage'].includes(reasonOf(pod, { outage })))
      return judge(pod, { outage }, { raw });
    const isDead = getOrAdd(
      nodes,
      nodeName,
      () => new Cached(NODE_MAX_AGE_MS, () => readIsDead(scan, nodeName), false),
    );
    await isDead.current().catch((error: unknown) => scan.fail(error));
    return judge(pod, { outage, nodeIsDead: isDead.value }, { raw, recheck: stillDead(nodeName, isDead) });
  };
  return judgements.concat(await Promise.all(overdue.map(judgeOverdue)));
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
