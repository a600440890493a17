import { faults, idOf, KEEP, route, runningPod } from '../support/index.ts';
import type { ControlPlane, Fault, KubeObject, ProxiedRequest } from '../support/index.ts';
import { objectPath } from '../support/kube/kinds.ts';
import type { Random } from './random.ts';

interface Rescue {
  name: string;
  /** Default: every kind. */
  kind?: string;
  /** For a rescue that leaves the object as it is, which no precondition sees: how long the sweep may take to notice. */
  windowMs?: number;
  /** Gives the objects that must now stay, or none where it came too late. */
  act: (plane: ControlPlane, object: KubeObject) => Promise<KubeObject[]>;
}

const pathOf = (object: KubeObject) => objectPath(object.kind, idOf(object));

/** What people do to keep an object that had become litter. Every seed plays each of them at least once. */
export const RESCUES: Rescue[] = [
  {
    name: 'a keep mark',
    async act(plane, object) {
      const { status, body } = await plane.request<KubeObject>('PATCH', pathOf(object), {
        body: { metadata: { labels: KEEP } },
        headers: { 'content-type': 'application/merge-patch+json' },
      });
      // With no grace left, the server was already half-way through the delete.
      if (status !== 200 || body.metadata.deletionGracePeriodSeconds === 0) return [];
      return [{ ...object, metadata: { ...object.metadata, labels: { ...object.metadata.labels, ...KEEP } } }];
    },
  },
  {
    name: 'a new pod of the same name',
    kind: 'Pod',
    async act(plane, object) {
      const successor = runningPod(idOf(object));
      await plane.seed([successor]);
      return [successor];
    },
  },
  {
    name: 'a rollback',
    kind: 'Revision',
    // The 2 seconds in which it may go unseen, and time for a busy machine to carry the request.
    windowMs: 3500,
    async act(plane, object) {
      const rollback = route(idOf(object), { specTraffic: [object.metadata.name] });
      await plane.seed([rollback]);
      return [object, rollback];
    },
  },
];

const suits = ({ kind }: Rescue, object: KubeObject) => kind === undefined || kind === object.kind;

/** People who rescue litter while it is being swept. What they save in time moves to `wanted`. */
export function rescuers(plane: ControlPlane, random: Random, wanted: KubeObject[], litter: Set<KubeObject>) {
  const unrescued = new Map([...litter].map((object) => [pathOf(object), object]));
  const deleteSent = new Set<string>();
  const heldUntil = new Map<string, number>();
  const underWay: Promise<void>[] = [];
  const saved: { by: string; uid?: string }[] = [];

  async function play({ name, windowMs, act }: Rescue, object: KubeObject) {
    const path = pathOf(object);
    if (windowMs && deleteSent.has(path)) return;
    if (windowMs) heldUntil.set(path, Infinity);
    const staying = await act(plane, object);
    if (windowMs) heldUntil.set(path, Date.now() + windowMs);
    if (staying.length === 0) return;
    litter.delete(object);
    wanted.push(...staying);
    saved.push({ by: name, uid: object.metadata.uid });
  }

  // So that chance leaves none out, each rescue has one object set aside, and comes just ahead of its delete.
  const appointments = new Map<string, () => Promise<void>>();
  for (const rescue of RESCUES.toSorted((a, b) => Number(!a.kind) - Number(!b.kind))) {
    const object = random.pick([...unrescued.values()].filter((each) => suits(rescue, each)));
    unrescued.delete(pathOf(object));
    let played: Promise<void> | undefined;
    appointments.set(pathOf(object), () => (played ??= play(rescue, object)));
  }

  return {
    saved,
    settled: () => Promise.all(underWay),
    /** Goes for the very object that a request is about to delete, or else for any. */
    async strike({ path }: ProxiedRequest) {
      const object = unrescued.get(path) ?? random.pick([...unrescued.values()]);
      if (!object) return;
      unrescued.delete(pathOf(object));
      underWay.push(play(random.pick(RESCUES.filter((rescue) => suits(rescue, object))), object));
      // Half of the edits land before the request does, and the others race it.
      if (random.chance(0.5)) await underWay.at(-1);
    },
    /** A delete within a rescue's window is told to come back later. One after it goes through, and must never come. */
    async beforeDelete({ path, time }: ProxiedRequest): Promise<Fault | undefined> {
      await appointments.get(path)?.();
      if (time < (heldUntil.get(path) ?? 0)) return faults.throttle(2);
      deleteSent.add(path);
      return undefined;
    },
  };
}
