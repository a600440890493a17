import { getOrAdd } from '../../base/collections.ts';
import type { Guard } from '../verdict.ts';
import type { PipelineRun } from './run.ts';

interface StepRun {
  owners: readonly string[];
  /** Set while it is not done with. */
  guard: Guard | undefined;
}

/** The runs that other runs of their kind own. One that was retried, or is still to be archived, keeps all those above it. */
export class BusySteps {
  readonly #steps = new Map<string, StepRun>();
  #guardsByOwner: Map<string, Guard[]> | undefined;

  set(uid: string, step: PipelineRun | undefined): void {
    const owners = step?.metadata.ownerReferences.map((owner) => owner.uid) ?? [];
    if (step && owners.length > 0) this.#steps.set(uid, { owners, guard: guardOf(step) });
    else if (!this.#steps.delete(uid)) return;
    this.#guardsByOwner = undefined;
  }

  guards(uid: string): Guard[] {
    return (this.#guardsByOwner ??= this.#climb()).get(uid) ?? [];
  }

  #climb(): Map<string, Guard[]> {
    const byOwner = new Map<string, Guard[]>();
    for (const { owners, guard } of this.#steps.values()) {
      if (!guard) continue;
      // The set grows while it is walked.
      const above = new Set(owners);
      for (const uid of above) {
        getOrAdd(byOwner, uid, () => [guard]);
        for (const next of this.#steps.get(uid)?.owners ?? []) above.add(next);
      }
    }
    return byOwner;
  }
}

function guardOf({ metadata: { name }, end, awaitedBy }: PipelineRun): Guard | undefined {
  if (!end) return { reason: 'RunNotFinished', message: `its step ${name} has not finished` };
  return awaitedBy
    ? { reason: 'AwaitingArchive', message: `${awaitedBy} has yet to save its step ${name}` }
    : undefined;
}
