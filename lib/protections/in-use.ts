import { CONFIG_KINDS } from '../cluster/dependents.ts';
import { titleOf } from '../cluster/object.ts';
import type { Guard } from '../collectors/verdict.ts';
import type { Question } from './protection.ts';
import { findUse } from './uses.ts';

/** Without its ConfigMap, Secret or ServiceAccount, a pod cannot start again, and a rollback cannot finish. */
export async function inUse(question: Question): Promise<Guard[]> {
  const use = await findUse(question, CONFIG_KINDS);
  if (!use) return [];
  const what = use.used === question.object ? 'it' : `${titleOf(use.used)}, which would go with it`;
  return [{ reason: 'InUse', message: `${titleOf(use.user)} names ${what}` }];
}
