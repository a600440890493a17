import { abortAfter } from '../base/abort.ts';
import { MINUTE } from '../base/duration.ts';
import { OutOfTime } from '../base/stop.ts';
import type { Limits } from '../config/schema.ts';

// The timers go when `ended` aborts. Else each would keep all that its sweep read in memory until it fired.

export function clusterDeadline({ clusterTimeout }: Limits, ended: AbortSignal): AbortSignal | undefined {
  if (clusterTimeout === 'disabled') return undefined;
  const hint = 'The next run goes on with the rest. If it never catches up, raise limits.clusterTimeout.';
  const reason = new OutOfTime(`limits.clusterTimeout (${clusterTimeout.toString()}) ran out`, { hint });
  return abortAfter(clusterTimeout.ms, reason, ended);
}

/** Writes start only once all is chosen, so reads that hang must leave time for them. */
export function halfTime({ clusterTimeout }: Limits, ended: AbortSignal): AbortSignal | undefined {
  if (clusterTimeout === 'disabled') return undefined;
  const hint =
    'The other collectors went on. Check that this API answers; if the cluster is only large, raise limits.clusterTimeout.';
  const reason = new OutOfTime(`not done in half of limits.clusterTimeout (${clusterTimeout.toString()})`, { hint });
  return abortAfter(clusterTimeout.ms / 2, reason, ended);
}

/** Other clusters may be waiting for this one's room, so Events get only a small part of the time that the run has left. */
export function timeForEvents(stopsAt: number | undefined, ended: AbortSignal): AbortSignal {
  const leftMs = (stopsAt ?? Infinity) - performance.now();
  return abortAfter(Math.min(leftMs / 5, MINUTE), new OutOfTime('the time for Events ran out'), ended);
}
