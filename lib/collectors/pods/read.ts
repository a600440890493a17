import { qualifiedName, stubSchema } from '../../kube/objects/meta.ts';
import type { Stub } from '../../kube/objects/meta.ts';
import { ENDED_PHASES, hasEnded, podSchema } from '../../kube/objects/pod.ts';
import type { Pod } from '../../kube/objects/pod.ts';
import { PODS } from '../../kube/objects/resources.ts';
import { listIn } from '../../kube/reads.ts';
import type { Found, Judgement, Scan, Scope } from '../scan.ts';
import type { PodReason } from './reasons.ts';
import type { PodSettings } from './settings.ts';
import { isOverdue } from './stuck.ts';

/** A pod long past its deletion deadline. Its verdict waits until all such pods are counted. */
export interface Overdue {
  pod: Pod;
  raw: Found['raw'];
}

export interface PodsRead {
  judgements: Judgement[];
  overdue: Overdue[];
  /** How many of the overdue count towards an outage. */
  stuck: number;
}

// Field selectors have no `in`.
const allBut = (phases: readonly string[]): string => phases.map((phase) => `status.phase!=${phase}`).join(',');
const ENDED = allBut(['Pending', 'Running', 'Unknown']);
const NOT_ENDED = allBut(ENDED_PHASES);

/** Getting one pod costs about as much as listing this many. */
const PODS_PER_GET = 25;

/** Judges pods as their pages arrive. Only those that have ended or are overdue are ever read whole. */
export async function readPods(
  scan: Scan,
  settings: PodSettings,
  judge: (pod: Pod, raw: unknown) => Judgement,
): Promise<PodsRead> {
  const classify = (pod: Pod, raw: unknown): Judgement | Overdue =>
    isOverdue(pod.metadata.deletionTimestamp, settings.stuck, scan.now)
      ? { pod, raw: scan.hold(raw) }
      : judge(pod, raw);

  const readEnded = (): Promise<(Judgement | Overdue)[]> =>
    scan.list(PODS, podSchema, { fieldSelector: ENDED }, (pod, raw) =>
      hasEnded(pod) ? classify(pod, raw) : undefined,
    );

  const readNotEnded = async (): Promise<(Judgement | Overdue)[]> => {
    const stubs = await scan.list(PODS, stubSchema, { fieldSelector: NOT_ENDED, form: 'stub' }, ({ metadata }) =>
      classifyStub(scan, settings, metadata),
    );
    const wanted = stubs.filter(isStub);
    if (wanted.length > 1 && wanted.length * PODS_PER_GET > stubs.length)
      return scan.list(PODS, podSchema, { fieldSelector: NOT_ENDED }, classify);
    const got = await Promise.all(wanted.map((stub) => scan.get(PODS, podSchema, stub, classify)));
    return [...stubs.filter((each): each is Judgement => !isStub(each)), ...got.filter((each) => each !== undefined)];
  };

  const read = scan.isDetailed
    ? await scan.list(PODS, podSchema, {}, classify)
    : (await Promise.all([readEnded(), readNotEnded()])).flat();
  // A pod that ended between the two lists is in both.
  const overdue = [
    ...new Map(read.filter(awaitsVerdict).map((held) => [qualifiedName(held.pod.metadata), held])).values(),
  ];
  const stuck = overdue.filter(({ pod }) => countsAsStuck(scan, settings, scan.scope, pod.metadata)).length;
  return { judgements: read.filter((entry): entry is Judgement => !awaitsVerdict(entry)), overdue, stuck };
}

export async function countStuckPods(scan: Scan, settings: PodSettings, scope: Scope): Promise<number> {
  const stuck = await listIn(scan.reader, PODS, scope.places, { form: 'stub' }, (raw) => {
    const stub = stubSchema.safeParse(raw).data?.metadata;
    return (stub && countsAsStuck(scan, settings, scope, stub)) || undefined;
  });
  return stuck.length;
}

/** Keep marks do not matter here: a marked pod shows an outage as well as any other. */
function countsAsStuck({ now }: Scan, settings: PodSettings, scope: Scope, stub: Stub): boolean {
  return (
    isOverdue(stub.deletionTimestamp, settings.stuck, now) &&
    stub.finalizers.length === 0 &&
    scope.selects(stub.namespace)
  );
}

/** Counts a pod that has not ended, by the reason that the rules would give. Gives its stub if more must be read. */
function classifyStub(scan: Scan, { stuck }: PodSettings, stub: Stub): Judgement | Stub {
  const { namespace, deletionTimestamp } = stub;
  if (isOverdue(deletionTimestamp, stuck, scan.now) && scan.scope.selects(namespace)) return stub;
  const terminating: PodReason = stuck.after === 'disabled' ? 'Disabled' : 'WithinGrace';
  return scan.count(namespace, deletionTimestamp === undefined ? 'NotEnded' : terminating);
}

function isStub(entry: Judgement | Stub): entry is Stub {
  return typeof entry === 'object' && 'finalizers' in entry;
}

function awaitsVerdict(entry: Judgement | Overdue): entry is Overdue {
  return typeof entry === 'object' && 'pod' in entry;
}
