import { Failure } from '../base/errors.ts';
import type { Settings } from '../config/schema.ts';
import type { Target } from '../sweep/target.ts';

/** What is known of the place that a run starts from. */
export interface Origin {
  /** A person named the clusters, so this may be the runner that `via: elsewhere` means. */
  takesElsewhere?: boolean | undefined;
  /** A function in no VPC, which has no way to a private address. */
  isOutsideVpcs?: boolean | undefined;
}

/** The way to a cluster that its settings choose. A kubeconfig context has only its own. */
export function routed(target: Target, { via, proxyUrl }: Settings, from: Origin): Target {
  const { identity, eks } = target;
  if (identity.context !== undefined || target.skip) return target;
  if (via === 'elsewhere' && !from.takesElsewhere)
    return { identity, skip: 'its settings say `via: elsewhere`', isElsewhere: true };
  if (!eks) return target;
  if (via === 'relay') return { identity, endpoint: eks.relayed };
  if (!eks.isPrivate || !from.isOutsideVpcs || proxyUrl) return target;
  const message = 'its endpoint is private, and this function is in no VPC';
  return { identity, failure: new Failure(message, { kind: 'unreachable', hint: target.endpoint?.hints.unreachable }) };
}
