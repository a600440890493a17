import { firstFew } from '../base/few.ts';
import { titleOf } from '../cluster/object.ts';
import { markGuards } from '../collectors/marks.ts';
import type { Guard } from '../collectors/verdict.ts';
import { CLAIMS, isAnyOf, SNAPSHOTS } from '../kube/objects/resources.ts';
import type { Question } from './protection.ts';

// A mark that cannot be understood counts wherever a keep mark would. Those of a Namespace are in `scope.ts`.

export function ownMark({ object, now }: Question): Guard[] {
  return markGuards(object.marks, now);
}

export async function markAbove({ now, evidence }: Pick<Question, 'now' | 'evidence'>): Promise<Guard[]> {
  return (await evidence.above()).flatMap((owner) => markGuards(owner.marks, now, `${titleOf(owner)} is `));
}

export async function markAlong({ now, evidence }: Question): Promise<Guard[]> {
  const guards = (await evidence.along()).flatMap((each) => [
    ...markGuards(each.marks, now, `${titleOf(each)} would go with it, and is `),
    ...(each.markedOwners ?? []).flatMap((owner) =>
      markGuards(owner.marks, now, `${titleOf(each)} would go with it, and its owner ${titleOf(owner)} is `),
    ),
  ]);
  // Those that last longest say when the object can go.
  return firstFew(guards.toSorted((a, b) => (b.until ?? Number.MAX_VALUE) - (a.until ?? Number.MAX_VALUE)));
}

/** Kubernetes deletes a volume after its claim, and a snapshot's content after the snapshot, unless they are retained. */
export async function markBehind({ object, options, now, evidence }: Question): Promise<Guard[]> {
  if (!options.deleteVolumes) return [];
  const going = [object, ...(await evidence.along())].filter(({ resource }) => isAnyOf([CLAIMS, SNAPSHOTS], resource));
  const guards: Guard[] = [];
  for (const marked of going.length > 0 ? await evidence.markedBacking() : []) {
    const state = await evidence.stateOf(marked);
    if (!state?.isRetained && going.some(({ uid }) => uid === state?.claim?.uid))
      guards.push(...markGuards(marked.marks, now, `${titleOf(marked)} would be deleted after it, and is `));
  }
  return firstFew(guards);
}
