import { HOUR, human } from '../base/duration.ts';
import { shorten } from '../base/text.ts';
import { STUCK_FINALIZER_HINT, STUCK_NAMESPACE_HINT } from '../cluster/finalizers.ts';
import { isKind, NAMESPACES, PODS } from '../kube/objects/resources.ts';
import type { Objection, Question } from './protection.ts';
import { stateOf } from './subject.ts';

const STUCK_AFTER_MS = HOUR;
const LONGEST_CAUSE = 600;

/** A second delete does nothing. Only a stuck pod can be hurried, by its own rules. */
export async function beingDeleted({ object, wanted, now, evidence }: Question): Promise<Objection[]> {
  const { resource, deletionTimestamp } = object;
  if (deletionTimestamp === undefined || ['forceDelete', 'removeCondition'].includes(wanted.action)) return [];
  const dueAt = deletionTimestamp + STUCK_AFTER_MS;
  if (now <= dueAt || isKind(resource, PODS))
    return [{ reason: 'BeingDeleted', message: 'it is already being deleted' }];

  const isNamespace = isKind(resource, NAMESPACES);
  const conditions = isNamespace ? ((await stateOf(object, evidence))?.waitsFor ?? []) : [];
  const held = object.finalizers.length > 0 ? [`held by finalizers: ${object.finalizers.join(', ')}`] : [];
  const cause = shorten([...held, ...conditions].join('; '), LONGEST_CAUSE) || 'it does not say what it waits for';
  const message = `terminating for ${human(now - deletionTimestamp)}; ${cause}`;
  const hint = isNamespace ? STUCK_NAMESPACE_HINT : STUCK_FINALIZER_HINT;
  return [{ blocks: true, reason: 'StuckDeleting', message, hint, dueAt }];
}
