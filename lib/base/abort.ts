import { setMaxListeners } from 'node:events';

/**
 * The reason for ending whatever is left of work that is over. One serves for all: an error of its own is slow to make,
 * and its stack trace would keep what was running in memory.
 */
export const FINISHED = new Error('the work that this was for has ended');

/** Stops waiting when the signal aborts, for work that cannot be cancelled or may not notice in time. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort, { once: true });
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** A longer delay overflows and fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Aborts after a time, with a reason that people can read. It keeps no process alive. `unless` calls it off. */
export function abortAfter(ms: number, reason: Error, unless?: AbortSignal): AbortSignal {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(reason), Math.min(Math.max(ms, 0), LONGEST_TIMER_MS)).unref();
  unless?.addEventListener('abort', () => clearTimeout(timer), { once: true });
  return controller.signal;
}

/** Aborts some time after another signal does: the allowance for winding up. */
export function withGrace(signal: AbortSignal, ms: number): AbortSignal {
  const controller = new AbortController();
  const start = (): void => void setTimeout(() => controller.abort(signal.reason), ms).unref();
  if (signal.aborted) start();
  else signal.addEventListener('abort', start, { once: true });
  return controller.signal;
}

/** Rejects with the signal's own reason. */
export async function sleep(ms: number, signal: AbortSignal): Promise<void> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const elapsed = new Promise((resolve) => (timer = setTimeout(resolve, Math.min(ms, LONGEST_TIMER_MS))));
  await untilAborted(elapsed, signal).finally(() => clearTimeout(timer));
}

/** Aborts when any of the signals does. Every request in flight listens to it, which is no leak. */
export function anyOf(...signals: (AbortSignal | undefined)[]): AbortSignal {
  const signal = AbortSignal.any(signals.filter((each) => each !== undefined));
  setMaxListeners(0, signal);
  return signal;
}
