import { titleOf } from '../cluster/object.ts';
import { markGuards } from '../collectors/marks.ts';
import type { Guard } from '../collectors/verdict.ts';
import { firstFew } from './protection.ts';
import type { Question } from './protection.ts';

// A mark that cannot be understood counts wherever a keep mark would. Those of a Namespace are in `scope.ts`.

export function ownMark({ object, now }: Question): Guard[] {
  return markGuards(object.marks, now);
}

export async function markAbove({ now, evidence }: Pick<Question, 'now' | 'evidence'>): Promise<Guard[]> {
  return (await evidence.above()).flatMap((owner) => markGuards(owner.marks, now, `${titleOf(owner)} is `));
}

export async function markAlong({ now, evidence }: Question): Promise<Guard[]> {
  const guards = (await evidence.along()).flatMap((each) =>
    markGuards(each.marks, now, `${titleOf(each)} would go with it, and is `),
  );
  // Those that last longest say when the object can go.
  return firstFew(guards.toSorted((a, b) => (b.until ?? Number.MAX_VALUE) - (a.until ?? Number.MAX_VALUE)));
}
