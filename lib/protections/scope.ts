import { unique } from '../base/collections.ts';
import { firstFew } from '../base/few.ts';
import { matchesAny } from '../base/match.ts';
import { scopeOf } from '../cluster/namespaces.ts';
import type { Standing } from '../cluster/scope.ts';
import { markGuards } from '../collectors/marks.ts';
import type { Guard } from '../collectors/verdict.ts';
import type { Question } from './protection.ts';

/** What protects everything in a namespace. */
export function namespaceGuards({ name, state, marks }: Standing, now: number): Guard[] {
  switch (state) {
    case 'leftOut':
      return [{ reason: 'OutOfScope', message: `namespaces.include and exclude leave out ${name}` }];
    case 'otherLabels':
      return [{ reason: 'OutOfScope', message: `Namespace ${name} does not match namespaces.labels` }];
    case 'unseen':
      return [{ reason: 'NamespaceUnknown', message: `Namespace ${name} was not seen` }];
    default:
      return markGuards(marks, now, `Namespace ${name} is `);
  }
}

export async function ownNamespace({ object, now, evidence }: Question): Promise<Guard[]> {
  const namespace = scopeOf(object.resource, object);
  return namespace === undefined ? [] : namespaceGuards(await evidence.standing(namespace), now);
}

/** An object outside all namespaces can own what is in any of them, and Namespaces themselves. */
export async function namespaceAlong({ object, options, now, evidence }: Question): Promise<Guard[]> {
  if (object.resource.isNamespaced) return [];
  const reached = unique((await evidence.along()).flatMap((each) => scopeOf(each.resource, each) ?? []));
  const others = reached.filter((name) => name !== scopeOf(object.resource, object));
  const beyond = others.find((name) => !matchesAny(options.namespaces, name));
  if (beyond) return [{ reason: 'OutOfScope', message: `${options.key}.namespaces leaves out ${beyond}` }];
  const standings = await Promise.all(others.map((name) => evidence.standing(name)));
  return firstFew(standings.flatMap((standing) => namespaceGuards(standing, now)));
}
