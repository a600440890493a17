import { getOrAdd } from '../base/collections.ts';
import type { Problem } from '../base/problem.ts';
import type { Found } from '../collectors/scan.ts';
import { guardsOf } from '../collectors/verdict.ts';
import { qualifiedName } from '../kube/objects/meta.ts';

/** The objects that a rule could not judge, told in one warning for each kind of fault. */
export class Doubts {
  /** By hint. A list can start over, so objects are counted by uid. */
  readonly #faults = new Map<string, { title: string; message: string; uids: Set<string> }>();

  note({ resource, metadata, verdict, doubts = guardsOf(verdict) }: Found): void {
    for (const { message, hint } of doubts) {
      if (hint === undefined) continue;
      const title = `${resource.kind} ${qualifiedName(metadata)}`;
      getOrAdd(this.#faults, hint, () => ({ title, message, uids: new Set<string>() })).uids.add(metadata.uid);
    }
  }

  warnings(): Problem[] {
    return [...this.#faults].map(([hint, { title, message, uids }]) => ({
      message: `could not judge ${uids.size > 1 ? `${uids.size} objects, such as ` : ''}${title}: ${message}`,
      hint,
    }));
  }
}
