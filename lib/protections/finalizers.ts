import { listFew } from '../base/few.ts';
import { holding, holdingAlong, STUCK_FINALIZER_HINT } from '../cluster/finalizers.ts';
import { titleOf } from '../cluster/object.ts';
import { isKind, NAMESPACES, PODS } from '../kube/objects/resources.ts';
import type { Obstacle, Question } from './protection.ts';
import { stateOf } from './subject.ts';

const JOB_TRACKING = 'batch.kubernetes.io/job-tracking';
const JOB_HINT = 'Its Job is still waiting for it. Mend the Job, or give it an activeDeadlineSeconds so that it ends.';

/** A finalizer means that some controller will act on the deletion, perhaps on a database. */
export async function finalizers({ object, wanted, options, evidence }: Question): Promise<Obstacle[]> {
  if (wanted.action === 'removeCondition') return [];
  const allowHint = `An operator will act on that deletion, perhaps on a database or a bucket. If that is wanted, add the finalizer to ${options.key}.finalizers.`;
  const obstacle = (message: string, hint: string): Obstacle => ({ blocks: true, reason: 'Finalizers', message, hint });

  const inSpec = isKind(object.resource, NAMESPACES) ? ((await stateOf(object, evidence))?.finalizers ?? []) : [];
  const own = holding([...object.finalizers, ...inSpec.filter((each) => each !== 'kubernetes')], options.finalizers);
  if (own.length > 0) {
    const isAwaited = isKind(object.resource, PODS) && own.includes(JOB_TRACKING);
    const hint = object.deletionTimestamp !== undefined ? STUCK_FINALIZER_HINT : isAwaited ? JOB_HINT : allowHint;
    return [obstacle(`held by finalizers: ${own.join(', ')}`, hint)];
  }

  const held = (await evidence.along()).flatMap((each) => {
    const theirs = holdingAlong(each.finalizers, options.finalizers);
    return theirs.length > 0 ? `${titleOf(each)} (${theirs.join(', ')})` : [];
  });
  return held.length > 0 ? [obstacle(`it would take along what has finalizers: ${listFew(held)}`, allowHint)] : [];
}
