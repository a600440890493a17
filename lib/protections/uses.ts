import type { ClusterObject } from '../cluster/object.ts';
import type { User } from '../cluster/users.ts';
import { isAnyOf, isKind, NAMESPACES } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { Question } from './protection.ts';

/** The first object of these kinds that would go while a pod or template that stays still names it. */
export async function findUse(
  { object, evidence }: Question,
  kinds: readonly Resource[],
): Promise<{ used: ClusterObject; user: User } | undefined> {
  const going = [object, ...(await evidence.along())];
  // A Namespace takes all who could name its objects.
  const emptied = new Set(going.filter(({ resource }) => isKind(resource, NAMESPACES)).map(({ name }) => name));
  for (const used of going) {
    if (!isAnyOf(kinds, used.resource) || emptied.has(used.namespace ?? '')) continue;
    for (const user of await evidence.usersOf(used)) if (!(await evidence.takes(user))) return { used, user };
  }
  return undefined;
}
