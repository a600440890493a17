import type { Problem } from '../base/problem.ts';
import { addDumpHint } from '../kube/dump/hint.ts';
import type { NotInDump } from '../kube/reader.ts';

/** What the protections asked a dump for, and it lacks. Its cluster may have some, so each is a warning. */
export class DumpGaps {
  readonly #kinds = new Set<string>();
  readonly #owners = new Map<string, Problem>();

  lacksKind(name: string): void {
    this.#kinds.add(name);
  }

  lacksOwner({ message, hint, commands }: NotInDump): void {
    const consequence = 'So a keep mark on such an owner was not seen, and a real run may decide otherwise';
    this.#owners.set(message, { message: `${message}. ${consequence}`, hint, commands });
  }

  warnings(): Problem[] {
    const kinds = [...this.#kinds].toSorted();
    const ofKinds = {
      message: `the dump has no ${kinds.join(', ')}. If the cluster has some, they may protect litter, and a real run may decide otherwise`,
      ...addDumpHint(`${kinds.join(',')} -A -o json --show-managed-fields`),
    };
    return [...this.#owners.values(), ...(kinds.length > 0 ? [ofKinds] : [])];
  }
}
