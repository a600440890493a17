import { Duration, human, MINUTE } from '../../base/duration.ts';
import type { Autoscaler } from '../../kube/objects/knative.ts';
import { findCondition, qualifiedName } from '../../kube/objects/meta.ts';
import type { Index } from './family.ts';
import type { RevisionGuard } from './reasons.ts';

export const HPA_CLASS = 'hpa.autoscaling.knative.dev';
const LONGEST_ACTIVATION = 15 * MINUTE;
const SHORTEST_QUIET = 5 * MINUTE;

/** Knative reads the kebab-case key and then its older camelCase twin. The first present wins, even if unusable. */
export function annotationOf({ metadata: { annotations } }: Autoscaler, key: string): string | undefined {
  const camelCase = key.replaceAll(/-(\w)/g, (_, letter: string) => letter.toUpperCase());
  return annotations[`autoscaling.knative.dev/${key}`] ?? annotations[`autoscaling.knative.dev/${camelCase}`];
}

/** Why each Revision that runs, or may, is kept. */
export function indexRunning(
  autoscalers: readonly Autoscaler[],
  scalesToZero: boolean,
  now: number,
): Index<RevisionGuard> {
  return new Map(
    autoscalers.flatMap((autoscaler) => {
      const guard = scalesToZero || !isUnreachableAtOnePod(autoscaler) ? runningGuard(autoscaler, now) : undefined;
      return guard ? [[qualifiedName(autoscaler.metadata), guard]] : [];
    }),
  );
}

/** Where Knative does not scale to zero, every Revision that lost its traffic stays like this for good. */
export function isUnreachableAtOnePod({ metadata, spec, status }: Autoscaler): boolean {
  return (
    spec.reachability === 'Unreachable' &&
    status.observedGeneration >= metadata.generation &&
    Math.max(status.desiredScale, status.actualScale) === 1
  );
}

/** What the autoscaler shows of a Revision that runs, or may. */
export function runningGuard(autoscaler: Autoscaler, now: number): RevisionGuard | undefined {
  const { metadata, spec, status } = autoscaler;
  const running = (what: string, until?: number): RevisionGuard => ({
    reason: 'Running',
    message: `its PodAutoscaler ${what}`,
    until,
  });

  // The HPA never scales to zero, so its pods say nothing of use.
  if (spec.reachability === 'Unreachable' && annotationOf(autoscaler, 'class') === HPA_CLASS) return undefined;
  if (spec.reachability === 'Reachable') return running('is Reachable');
  if (status.observedGeneration < metadata.generation) return running('is behind its generation');

  const active = findCondition(status.conditions, 'Active');
  if (active?.status === 'True') return running('is Active');
  const scale = Math.max(status.desiredScale, status.actualScale);
  if (scale > 0) return running(`is scaled to ${scale}`);

  const since = active ? active.lastTransitionTime : metadata.creationTimestamp;
  if (since === undefined) return running('does not say since when it has been idle');
  const elapsed = now - since;
  if (active?.status !== 'False') {
    return elapsed <= LONGEST_ACTIVATION
      ? running(`has been activating for ${human(elapsed)}`, since + LONGEST_ACTIVATION)
      : undefined;
  }
  const quiet = quietPeriod(autoscaler);
  return elapsed < quiet
    ? running(`has been inactive for only ${human(elapsed)} of ${human(quiet)}`, since + quiet)
    : undefined;
}

/** Pods outlive the change to inactive by as long as any of these. */
function quietPeriod(autoscaler: Autoscaler): number {
  const periods = ['window', 'scale-down-delay', 'scale-to-zero-pod-retention-period'].map(
    (key) => Duration.parseGo(annotationOf(autoscaler, key) ?? '')?.ms ?? 0,
  );
  return Math.max(SHORTEST_QUIET, ...periods);
}
