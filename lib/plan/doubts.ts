import { getOrAdd } from '../base/collections.ts';
import type { Problem } from '../base/problem.ts';
import type { Guard } from '../collectors/verdict.ts';
import { qualifiedName } from '../kube/objects/meta.ts';
import type { Named } from '../kube/objects/meta.ts';
import type { Resource } from '../kube/objects/resources.ts';

/** The objects that stay for a fault that someone should mend, told in one warning for each kind of fault. */
export class Doubts {
  /** By hint. */
  readonly #faults = new Map<string, { title: string; guard: Guard; count: number }>();

  note(resource: Resource, object: Named, guards: readonly Guard[]): void {
    guards.forEach((guard, at) => {
      const { hint } = guard;
      if (hint === undefined || guards.findIndex((each) => each.hint === hint) < at) return;
      const title = `${resource.kind} ${qualifiedName(object)}`;
      getOrAdd(this.#faults, hint, () => ({ title, guard, count: 0 })).count += 1;
    });
  }

  warnings(): Problem[] {
    return [...this.#faults].map(([hint, { title, guard, count }]) => {
      const which = `${count > 1 ? `${count} objects, such as ` : ''}${title}`;
      return {
        message: `${guard.reason === 'KeepMark' ? 'kept' : 'could not judge'} ${which}: ${guard.message}`,
        hint,
      };
    });
  }
}
