import type * as z from 'zod';
import { anyAge } from '../cluster/facts.ts';
import type { Fact } from '../cluster/facts.ts';
import { follow, Followed } from '../cluster/follow.ts';
import { stubSchema } from '../kube/objects/meta.ts';
import type { Meta } from '../kube/objects/meta.ts';
import { compiled } from '../kube/objects/parse.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { ListOptions } from '../kube/reader.ts';
import type { Proposal, Scan } from './scan.ts';
import { guarded } from './verdict.ts';
import type { Guard, Verdict } from './verdict.ts';

/** The little that a collector must know of a whole kind before it can judge one object, such as each group's `Newest`. */
export interface Summary<T> {
  /** With no `object`, that one is gone, is being deleted or cannot be understood. */
  set(uid: string, object: T | undefined, raw: unknown): void;
}

/** The objects beside one that is being judged. */
export interface Peers<S> {
  /** As the sweep last read them. */
  readonly summary: S;
  /**
   * Proposes `verdict` unless a guard holds. The guards are asked again before the write, of the peers as they are then, so
   * `place` is held until then and should be small.
   */
  unless<P>(guardsBy: GuardsBy<P, S>, place: P, verdict: Verdict): Proposal;
}

/** Why an object stays, given its place among its peers. */
type GuardsBy<P, S> = (place: P, summary: S) => readonly Guard[];

type Held<S> = Followed & { summary: S };

/**
 * Reads a kind into a summary, and gives the peers of each namespace. The collector then reads the kind a second time to
 * judge it. That way no object has to wait in memory for the rest of its group, in whichever order they are listed.
 */
export async function readPeers<T extends { metadata: Meta }, S extends Summary<T>>(
  { reader, scope }: Scan,
  resource: Resource,
  schema: z.ZodType<T>,
  selectors: Pick<ListOptions, 'form' | 'labelSelector'>,
  create: () => S,
): Promise<(namespace: string | undefined) => Peers<S>> {
  const take = ({ summary }: Held<S>, _: Resource, raw: unknown, event: string): void => {
    const object = compiled(schema).safeParse(raw).data;
    const { uid } = object?.metadata ?? stubSchema.safeParse(raw).data?.metadata ?? {};
    const isThere = event !== 'deleted' && object?.metadata.deletionTimestamp === undefined;
    if (uid !== undefined) summary.set(uid, isThere ? object : undefined, raw);
  };
  const follower = { create: (): Held<S> => Object.assign(new Followed(), { summary: create() }), take };

  const reads = (resource.isNamespaced ? scope.places : [undefined]).map(async (namespace) => {
    const fact = follow(reader, resource, { ...selectors, namespace }, follower);
    await anyAge(fact);
    return [namespace, peersOf(fact)] as const;
  });
  const byPlace = new Map(await Promise.all(reads));
  return (namespace) => {
    const peers = byPlace.get(namespace) ?? byPlace.get(undefined);
    if (!peers) throw new Error(`${resource.kind} objects in ${namespace} were not read`);
    return peers;
  };
}

/** Only the fact holds a summary, so an old one is freed when the kind is listed again. */
function peersOf<S>(fact: Fact<Held<S>>): Peers<S> {
  return {
    get summary(): S {
      return fact.latest.summary;
    },
    unless(guardsBy, place, wanted) {
      const verdict = guarded(guardsBy(place, fact.latest.summary), wanted);
      if (verdict.decision === 'keep') return { verdict };
      return {
        verdict,
        confirm: async ({ facts }, first) => guarded(guardsBy(place, (await facts.get(fact)).summary), first),
      };
    },
  };
}
