import { objectSchema, qualifiedName, stubSchema } from '../../kube/objects/meta.ts';
import type { Stub } from '../../kube/objects/meta.ts';
import { ENDED_PHASES, hasEnded, ownerKindOf, podSchema } from '../../kube/objects/pod.ts';
import type { Pod } from '../../kube/objects/pod.ts';
import { PODS, REPLICA_SETS } from '../../kube/objects/resources.ts';
import { listIn } from '../../kube/reads.ts';
import type { Found, Judgement, Scan, Scope } from '../scan.ts';
import { looksAt } from './failing.ts';
import type { PodReason } from './reasons.ts';
import type { PodSettings } from './settings.ts';
import { isOverdue } from './stuck.ts';

/** A pod whose verdict waits until all pods are counted, or until its node or workload is read. */
export interface Held {
  pod: Pod;
  raw: Found['raw'];
}

export interface PodsRead {
  judgements: Judgement[];
  held: Held[];
  /** How many pods count towards an outage. */
  stuck: number;
}

type Classify = (pod: Pod, raw: unknown) => Judgement | Held;

// Field selectors have no `in`.
const allBut = (phases: readonly string[]): string => phases.map((phase) => `status.phase!=${phase}`).join(',');
const ENDED = allBut(['Pending', 'Running', 'Unknown']);
const NOT_ENDED = allBut(ENDED_PHASES);

/** Getting one pod costs about as much as listing this many. */
const PODS_PER_GET = 25;

/** Classifies pods as their pages arrive. `classify` must hold every pod that is overdue, so that it is counted. */
export async function readPods(scan: Scan, settings: PodSettings, classify: Classify): Promise<PodsRead> {
  const read = scan.isDetailed
    ? await scan.list(PODS, podSchema, {}, classify)
    : (await Promise.all([readEnded(scan, classify), readNotEnded(scan, settings, classify)])).flat();
  // A pod that ended between the two lists is in both.
  const held = [...new Map(read.filter(isHeld).map((each) => [qualifiedName(each.pod.metadata), each])).values()];
  const stuck = held.filter(({ pod }) => countsAsStuck(scan, settings, scan.scope, pod.metadata)).length;
  return { judgements: read.filter((entry): entry is Judgement => !isHeld(entry)), held, stuck };
}

function readEnded(scan: Scan, classify: Classify): Promise<(Judgement | Held)[]> {
  return scan.list(PODS, podSchema, { fieldSelector: ENDED }, (pod, raw) =>
    hasEnded(pod) ? classify(pod, raw) : undefined,
  );
}

/** These are most of a cluster's pods, so only those that may be stuck or failing are read whole. */
async function readNotEnded(scan: Scan, settings: PodSettings, classify: Classify): Promise<(Judgement | Held)[]> {
  const readWhole = (): Promise<(Judgement | Held)[]> =>
    scan.list(PODS, podSchema, { fieldSelector: NOT_ENDED }, classify);
  // No selector tells a Ready pod from one that crashes, and nearly every pod is a ReplicaSet's.
  if (looksAt(settings.failing, REPLICA_SETS.kind)) return readWhole();

  const stubs = await listStubs(scan, settings);
  const wanted = stubs.filter(isStub);
  if (wanted.length > 1 && wanted.length * PODS_PER_GET > stubs.length) return readWhole();
  const got = await Promise.all(wanted.map((stub) => scan.get(PODS, podSchema, stub, classify)));
  return [...stubs.filter((each): each is Judgement => !isStub(each)), ...got.filter((each) => each !== undefined)];
}

/** To find failing pods it takes their owners, which the cheapest form leaves out. */
function listStubs(scan: Scan, settings: PodSettings): Promise<(Judgement | Stub)[]> {
  const { failing } = settings;
  if (failing.after === 'disabled') {
    return scan.list(PODS, stubSchema, { fieldSelector: NOT_ENDED, form: 'stub' }, ({ metadata }) =>
      classifyStub(scan, settings, metadata),
    );
  }
  return scan.list(PODS, objectSchema, { fieldSelector: NOT_ENDED, form: 'brief' }, ({ metadata }) => {
    const { namespace, name, deletionTimestamp, finalizers } = metadata;
    const stub = { namespace, name, deletionTimestamp, finalizers };
    const mayBeFailing = deletionTimestamp === undefined && looksAt(failing, ownerKindOf(metadata));
    return mayBeFailing && scan.scope.selects(namespace) ? stub : classifyStub(scan, settings, stub);
  });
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

function isHeld(entry: Judgement | Held): entry is Held {
  return typeof entry === 'object' && 'pod' in entry;
}
