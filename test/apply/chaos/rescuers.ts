import { faults } from '../../support/index.ts';
import type { ControlPlane, Fault, KubeObject, ProxiedRequest } from '../../support/index.ts';
import type { Random } from '../random.ts';
import { isLease } from '../sandbox.ts';
import type { Litter } from './random-cluster.ts';
import { pathOf, RESCUES } from './rescues.ts';
import type { Rescue } from './rescues.ts';
import { SORTS } from './sorts.ts';
import type { Sort } from './sorts.ts';

/** A window leaves out the time that an answer and a request spend on the way, which is long on a busy machine. */
const TRANSIT_MS = 1500;

export const rescuesOf = (sort: Sort) => RESCUES.filter(({ sorts }) => sorts.includes(sort));

/** The path of the object that a request would change. */
export const targetOf = (request: ProxiedRequest) =>
  request.method === 'GET' || isLease(request) ? undefined : request.path.replace(/\/(eviction|status)$/, '');

/** People who rescue litter while it is being swept. What they save in time moves to `wanted`. */
export function rescuers(plane: ControlPlane, random: Random, wanted: KubeObject[], litter: Set<Litter>) {
  const unrescued = new Map([...litter].map((each) => [pathOf(each.object), each]));
  const writeSent = new Set<string>();
  const holds = new Map<string, { until: number; seconds: number }>();
  const underWay: Promise<void>[] = [];
  const saved = new Set<Litter>();

  async function rescue({ windowSeconds: seconds, act }: Rescue, piece: Litter) {
    const path = pathOf(piece.object);
    if (seconds && writeSent.has(path)) return;
    if (seconds) holds.set(path, { until: Infinity, seconds });
    const staying = await act(plane, piece);
    if (seconds) holds.set(path, { until: Date.now() + seconds * 1000 + TRANSIT_MS, seconds });
    if (staying.length === 0) return;
    litter.delete(piece);
    wanted.push(...staying);
    saved.add(piece);
  }

  function play(chosen: Rescue, piece: Litter): Promise<void> {
    const playing = rescue(chosen, piece);
    underWay.push(playing);
    // `settled` reports a failure.
    return playing.catch(() => {});
  }

  function setAside(sort: Sort): Litter {
    const piece = random.pick([...unrescued.values()].filter((each) => each.sort === sort));
    unrescued.delete(pathOf(piece.object));
    return piece;
  }

  // So that chance leaves none out, each rescue has objects set aside, and comes just ahead of their writes.
  // Waiting out a window takes time, so a rescue that has one gets a single object.
  const appointments = RESCUES.flatMap((chosen) =>
    (chosen.windowSeconds ? [random.pick(chosen.sorts)] : chosen.sorts).map((sort) => {
      const piece = setAside(sort);
      let played: Promise<void> | undefined;
      return { name: `${sort}: ${chosen.name}`, piece, keep: () => (played ??= play(chosen, piece)) };
    }),
  );

  return {
    /** One of each sort that nobody rescues. */
    abandoned: SORTS.map(setAside),
    /** The appointed rescues that have not saved their object from a write that was on its way. */
    missed: () => appointments.filter(({ piece }) => !saved.has(piece)).map(({ name }) => name),
    settled: () => Promise.all(underWay),
    /** Goes for the very object that a request is about to change, or else for any. */
    async strike(request: ProxiedRequest) {
      const piece = unrescued.get(targetOf(request) ?? '') ?? random.pick([...unrescued.values()]);
      if (!piece) return;
      unrescued.delete(pathOf(piece.object));
      const playing = play(random.pick(rescuesOf(piece.sort)), piece);
      // Half of the edits land before the request does, and the others race it.
      if (random.chance(0.5)) await playing;
    },
    /** A write within a rescue's window is told to come back later. One after it goes through, and must never come. */
    async beforeWrite(path: string, arrival: number): Promise<Fault | undefined> {
      await appointments.find(({ piece }) => pathOf(piece.object) === path)?.keep();
      const hold = holds.get(path);
      if (hold && arrival < hold.until)
        return faults.throttle(Math.min(hold.seconds, Math.ceil((hold.until - arrival) / 1000)));
      writeSent.add(path);
      return undefined;
    },
  };
}
