import { compareText, isRecord } from '../base/collections.ts';
import { sha256Of } from '../base/sha256.ts';
import { NO_POLICY } from '../config/config.ts';
import type { Resolved } from '../config/resolve.ts';

/** Stands for a cluster's effective settings, however and wherever they were written. */
export function policyDigestOf({ settings, layers }: Pick<Resolved, 'settings' | 'layers'>): string {
  // With no policy the Lambda only plans, whatever the settings say.
  const hasPolicy = layers[0]?.origin !== NO_POLICY.origin;
  return sha256Of(JSON.stringify({ settings, hasPolicy }, sortKeys)).slice(0, 16);
}

function sortKeys(_: string, value: unknown): unknown {
  return isRecord(value) ? Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => compareText(a, b))) : value;
}
