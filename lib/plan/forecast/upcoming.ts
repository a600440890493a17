import { compareText, groupBy, inTurns } from '../../base/collections.ts';
import type { CollectorName } from '../../collectors/index.ts';
import { eligibleAt } from '../../collectors/verdict.ts';
import type { Verdict } from '../../collectors/verdict.ts';
import { controllerOf } from '../../kube/objects/meta.ts';
import type { Stub } from '../../kube/objects/meta.ts';

/** The least that is needed to find a kept object again, once the changes are made. */
export interface Waiting {
  collector: CollectorName;
  namespace: string | undefined;
  uid: string;
  controllerUid: string | undefined;
  /** When its last guard lapses. */
  at: number;
}

export const MOST_FOLLOWED = 2000;
/** An entry, and the judged object that it becomes when it is looked at again. */
const ENTRY_BYTES = 1280;

/** The kept objects whose guards all lapse before a moment. However many there are, it holds a bounded, fair share. */
export class Upcoming {
  readonly horizon: number;
  #byKey = new Map<string, Waiting>();
  #dropped = 0;

  constructor(horizon: number) {
    this.horizon = horizon;
  }

  get bytes(): number {
    return this.#byKey.size * ENTRY_BYTES;
  }

  offer(
    collector: CollectorName,
    metadata: Omit<Stub, 'labels' | 'annotations' | 'namespace'> & { namespace?: string | undefined },
    verdict: Verdict,
  ): void {
    const at = eligibleAt(verdict);
    // Nothing keeps an object that somebody has deleted already.
    if (at === undefined || at >= this.horizon || metadata.deletionTimestamp !== undefined) return;
    const { namespace, uid } = metadata;
    const waiting = { collector, namespace, uid, controllerUid: controllerOf(metadata)?.uid, at };
    this.#byKey.set(keyOf(waiting), waiting);
    if (this.#byKey.size >= 2 * MOST_FOLLOWED) this.#trim();
  }

  /** Those that are held, in the order of their turns, and how many had no room. */
  take(): { waiting: Waiting[]; dropped: number } {
    this.#trim();
    return { waiting: [...this.#byKey.values()], dropped: this.#dropped };
  }

  /** In turns across namespaces and, within each, across controllers. The soonest comes first. */
  #trim(): void {
    const soonestFirst = [...this.#byKey.values()].toSorted((a, b) => a.at - b.at || compareText(a.uid, b.uid));
    const byNamespace = [...groupBy(soonestFirst, ({ namespace }) => namespace).values()];
    const all = inTurns(byNamespace.map((own) => inTurns([...groupBy(own, (each) => each.controllerUid).values()])));
    this.#dropped += all.splice(MOST_FOLLOWED).length;
    this.#byKey = new Map(all.map((waiting) => [keyOf(waiting), waiting]));
  }
}

export function keyOf({ collector, uid }: { collector: string; uid: string }): string {
  return `${collector}/${uid}`;
}
