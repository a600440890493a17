import { getOrAdd } from '../../base/collections.ts';
import { holding } from '../../cluster/finalizers.ts';
import { stubSchema } from '../../kube/objects/meta.ts';
import type { Named, Stub } from '../../kube/objects/meta.ts';
import { ENDED_PHASES, hasEnded, ownerKindOf, podSchema } from '../../kube/objects/pod.ts';
import type { Pod } from '../../kube/objects/pod.ts';
import { PODS, REPLICA_SETS } from '../../kube/objects/resources.ts';
import { listIn } from '../../kube/reads.ts';
import type { Scan, ScanScope } from '../scan.ts';
import { looksAt } from './failing.ts';
import type { PodReason } from './reasons.ts';
import type { PodSettings } from './settings.ts';
import { isOverdue } from './stuck.ts';

type Visit = (pod: Pod, raw: unknown) => void;

// Field selectors have no `in`.
const allBut = (phases: readonly string[]): string => phases.map((phase) => `status.phase!=${phase}`).join(',');
const ENDED = allBut(['Pending', 'Running', 'Unknown']);
const NOT_ENDED = allBut(ENDED_PHASES);

/** Getting one pod costs about as much as listing this many. */
const PODS_PER_GET = 25;

/** Shows `visit` every pod that may be litter. Most pods run, and of those only the metadata is read, to count them. */
export async function readPods(scan: Scan, settings: PodSettings, visit: Visit): Promise<void> {
  // No selector tells a Ready pod from one that crashes, and nearly every pod is a ReplicaSet's.
  const needsAll = scan.isDetailed || looksAt(settings.failing, REPLICA_SETS.kind);
  await (needsAll ? scan.each(PODS, podSchema, {}, visit) : readSuspects(scan, settings, visit));
}

async function readSuspects(scan: Scan, settings: PodSettings, visit: Visit): Promise<void> {
  const census = new Census(scan, settings);
  await Promise.all([
    scan.eachStub(PODS, (metadata) => census.add(metadata)),
    scan.each(PODS, podSchema, { fieldSelector: ENDED }, (pod, raw) => {
      if (!hasEnded(pod)) return;
      census.subtract(pod.metadata);
      visit(pod, raw);
    }),
  ]);

  const suspects = census.suspects();
  if (suspects.length > 1 && suspects.length * PODS_PER_GET > census.size) {
    await scan.each(PODS, podSchema, { fieldSelector: NOT_ENDED }, visit);
    return;
  }
  census.report();
  await Promise.all(suspects.map((address) => scan.get(PODS, podSchema, address, visit)));
}

/** The pods that have not ended. Metadata does not say which those are, so they are all pods less the ended ones. */
class Census {
  size = 0;
  readonly #scan: Scan;
  readonly #settings: PodSettings;
  /** By namespace, and by the reason that the rules would give. */
  readonly #counts = new Map<string | undefined, Map<PodReason, number>>();
  /** By uid, those that may be stuck or failing. Null for one that has ended. */
  readonly #suspects = new Map<string, Named | null>();

  constructor(scan: Scan, settings: PodSettings) {
    this.#scan = scan;
    this.#settings = settings;
  }

  add(metadata: Stub): void {
    const { uid, namespace, name } = metadata;
    if (!this.#count(metadata, 1) && !this.#suspects.has(uid)) this.#suspects.set(uid, { namespace, name });
  }

  subtract(metadata: Stub): void {
    if (!this.#count(metadata, -1)) this.#suspects.set(metadata.uid, null);
  }

  suspects(): Named[] {
    return [...this.#suspects.values()].filter((suspect) => suspect !== null);
  }

  report(): void {
    for (const [namespace, counts] of this.#counts)
      for (const [reason, count] of counts) if (count > 0) this.#scan.count(namespace, reason, count);
  }

  /** False for a pod of which more must be read. */
  #count(metadata: Stub, step: number): boolean {
    const { stuck, failing } = this.#settings;
    const { namespace, deletionTimestamp } = metadata;
    this.size += step;
    const isSuspect =
      deletionTimestamp === undefined
        ? looksAt(failing, ownerKindOf(metadata))
        : isOverdue(deletionTimestamp, stuck, this.#scan.now);
    if (isSuspect && this.#scan.scope.selects(namespace)) return false;
    const terminating = stuck.after === 'disabled' ? 'Disabled' : 'WithinGrace';
    const reason = deletionTimestamp === undefined ? 'NotEnded' : terminating;
    const counts = getOrAdd(this.#counts, namespace, () => new Map<PodReason, number>());
    counts.set(reason, (counts.get(reason) ?? 0) + step);
    return true;
  }
}

export async function countStuckPods(scan: Scan, settings: PodSettings, scope: ScanScope): Promise<number> {
  const stuck = await listIn(scan.reader, PODS, scope.places, { form: 'stub', mayResume: true }, (raw) => {
    const stub = stubSchema.safeParse(raw).data?.metadata;
    return (stub && countsAsStuck(scan, settings, scope, stub)) || undefined;
  });
  return stuck.length;
}

/** Keep marks do not matter here: a marked pod shows an outage as well as any other. */
export function countsAsStuck({ now }: Scan, settings: PodSettings, scope: ScanScope, stub: Stub): boolean {
  return (
    isOverdue(stub.deletionTimestamp, settings.stuck, now) &&
    holding(stub.finalizers, settings.finalizers).length === 0 &&
    scope.selects(stub.namespace)
  );
}
