import { titleOf } from '../cluster/object.ts';
import type { Guard } from '../collectors/verdict.ts';
import { CLAIMS, isKind, PODS } from '../kube/objects/resources.ts';
import type { Question } from './protection.ts';
import { findUse } from './uses.ts';

/** A workload whose claim is missing waits for it, and a StatefulSet starts over with an empty one. */
export async function mounted(question: Question): Promise<Guard[]> {
  const use = await findUse(question, [CLAIMS]);
  if (!use) return [];
  const { user, used } = use;
  const who = isKind(user.resource, PODS) ? `pod ${user.name} mounts` : `${titleOf(user)} wants`;
  return [{ reason: 'Mounted', message: `${who} claim ${used.name}` }];
}
