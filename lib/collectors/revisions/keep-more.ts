import { human } from '../../base/duration.ts';
import type { Revision } from '../../kube/objects/knative.ts';
import { change, guardsOf, keptBy } from '../verdict.ts';
import type { Guard } from '../verdict.ts';
import { amountOf } from './annotations.ts';
import type { RetentionExtension } from './annotations.ts';
import type { Dated } from './family.ts';
import type { RevisionGuard, RevisionVerdict } from './reasons.ts';
import type { Retention } from './retention.ts';

type ExtensionGuard = RevisionGuard & { extension: RetentionExtension };

export function isByAnnotation(guard: Guard): boolean {
  return 'extension' in guard;
}

/**
 * Lays a service's annotations over the policy's verdicts, the most recently active first, until the maximum is reached.
 * To judge by raised settings instead could keep less: a Revision that they save would push another out of the minimum.
 */
export function keepMore(
  byPolicy: ReadonlyMap<Revision, RevisionVerdict>,
  oldestFirst: readonly Dated[],
  extensions: readonly RetentionExtension[],
  { maxNonActiveRevisions: max }: Retention,
  now: number,
): Map<Revision, RevisionVerdict> {
  const verdicts = new Map(byPolicy);
  const staying = oldestFirst.filter(({ revision }) => byPolicy.get(revision)?.decision === 'keep');
  let room = (max === 'disabled' ? Infinity : max) - staying.length;

  for (const [rank, dated] of oldestFirst.toReversed().entries()) {
    const { revision, lastActive } = dated;
    const verdict = byPolicy.get(revision);
    const guards = extensions.flatMap((extension) => guardOf(extension, dated, rank, now) ?? []);
    const kept = verdict && guards.length > 0 ? keptBy([...guardsOf(verdict), ...guards]) : undefined;
    if (!kept) continue;
    if (verdict?.decision !== 'keep') room -= 1;
    const message = `last active ${human(now - lastActive)} ago; no annotation retains more than revisions.maxNonActiveRevisions (${max})`;
    const isOver = verdict?.decision !== 'keep' && room < 0;
    verdicts.set(revision, isOver ? change('delete', 'OverMaximum', message, lastActive) : kept);
  }
  return verdicts;
}

function guardOf(
  extension: RetentionExtension,
  { revision, lastActive }: Dated,
  rank: number,
  now: number,
): ExtensionGuard | undefined {
  const { key, raises, value, origin } = extension;
  const amount = amountOf(value);
  if (raises === 'count') {
    const message = `${key} on ${origin} retains ${amount} that are not in use`;
    return rank < amount ? { reason: 'WithinMinimum', message, extension } : undefined;
  }
  const [reason, what, since] =
    raises === 'sinceCreated'
      ? (['RecentlyCreated', 'created', revision.metadata.creationTimestamp] as const)
      : (['RecentlyActive', 'last active', lastActive] as const);
  const message = `${what} ${human(now - since)} ago, and ${key} on ${origin} retains it for ${value.toString()}`;
  return now - since < amount ? { reason, message, until: since + amount, extension } : undefined;
}
