import { randomInt } from 'node:crypto';
import { compareText } from '../base/collections.ts';
import type { Status } from '../contract/status.ts';

/**
 * The indexes of a run's clusters, with those that have waited longest first. Where no status is known the start varies,
 * so that a fleet too large for one run does not leave out the same clusters each time.
 */
export function startingOrder(statuses: readonly (Status | undefined)[]): number[] {
  const indexes = [...statuses.keys()];
  const lastTurn = (index: number): string => statuses[index]?.lastTurnTime ?? '';
  if (statuses.some(Boolean)) return indexes.toSorted((a, b) => compareText(lastTurn(a), lastTurn(b)));
  const first = randomInt(indexes.length || 1);
  return [...indexes.slice(first), ...indexes.slice(0, first)];
}
