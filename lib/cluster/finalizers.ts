import { matchesAny } from '../base/match.ts';

export const STUCK_FINALIZER_HINT =
  'Find the controller that owns the finalizer, and mend it so that it finishes its clean-up. Remove the finalizer by hand only once that work is done.';

export const STUCK_NAMESPACE_HINT =
  "Mend the controller or the API that is named, and Kubernetes finishes by itself. Do not remove the Namespace's own finalizer: that strands its objects in etcd.";

/** Kubernetes's own on claims and volumes, and the snapshotter's. Each is removed without anyone's help. */
const ROUTINE = [
  'kubernetes.io/pvc-protection',
  'kubernetes.io/pv-protection',
  'kubernetes.io/pv-controller',
  // The CSI attacher leaves this on every volume that was ever attached, until the volume is deleted.
  'external-attacher/*',
  'external-provisioner.volume.kubernetes.io/finalizer',
  'snapshot.storage.kubernetes.io/*',
];

/** Those that remove only what can be made again. A wider pattern, such as `*.k8s.aws/*`, would let a database go. */
const HARMLESS = [
  'foregroundDeletion',
  'batch.kubernetes.io/job-tracking',
  'service.kubernetes.io/load-balancer-cleanup',
  'ingress.k8s.aws/resources',
  'group.ingress.k8s.aws/*',
  'service.k8s.aws/resources',
  'elbv2.k8s.aws/resources',
  'externalsecrets.external-secrets.io/externalsecret-cleanup',
  'finalizer.keda.sh',
  '*.serving.knative.dev',
  '*.networking.internal.knative.dev',
];

/** Those of a candidate's finalizers that stand in the way. `allowed` are the policy's patterns. */
export function holding(finalizers: readonly string[], allowed: readonly string[]): string[] {
  return finalizers.filter((finalizer) => !matchesAny(ROUTINE, finalizer) && !matchesAny(allowed, finalizer));
}

/** The same for an object that would go along. */
export function holdingAlong(finalizers: readonly string[], allowed: readonly string[]): string[] {
  return holding(finalizers, allowed).filter((finalizer) => !matchesAny(HARMLESS, finalizer));
}
