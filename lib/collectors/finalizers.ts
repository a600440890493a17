import { matchesAny } from '../base/match.ts';
import { block } from './verdict.ts';
import type { Verdict } from './verdict.ts';

export const FINALIZER_HINT =
  'Find the controller that owns the finalizer, and mend it so that it finishes its clean-up. Remove the finalizer by hand only once that work is done.';

/** Kubernetes's own, on claims and volumes, which it removes by itself. A Namespace's own is not in its metadata. */
const NORMAL = [
  'kubernetes.io/pvc-protection',
  'kubernetes.io/pv-protection',
  'kubernetes.io/pv-controller',
  // Its CSI attacher leaves this on every volume that was ever attached, until the volume is deleted.
  'external-attacher/*',
];

/** Those that may hold an object for good. */
export function holding(finalizers: readonly string[]): string[] {
  return finalizers.filter((finalizer) => !matchesAny(NORMAL, finalizer));
}

/** A delete would only leave such an object terminating. */
export function unlessFinalized<Code extends string>(
  verdict: Verdict<Code>,
  finalizers: readonly string[],
): Verdict<Code | 'Finalizers'> {
  const held = holding(finalizers);
  if (verdict.decision === 'keep' || held.length === 0) return verdict;
  return block(verdict, 'Finalizers', `held by finalizers: ${held.join(', ')}`, FINALIZER_HINT);
}
