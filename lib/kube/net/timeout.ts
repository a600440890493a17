import { SECOND } from '../../base/duration.ts';

export class TimedOut extends Error {}

/** Gives `work` a controller that aborts when `outer` does or the time is up, and leaves no timer or listener behind. */
export async function withTimeout<T>(
  ms: number | undefined,
  outer: AbortSignal,
  work: (controller: AbortController) => Promise<T>,
): Promise<T> {
  outer.throwIfAborted();
  const controller = new AbortController();
  const follow = (): void => controller.abort(outer.reason);
  outer.addEventListener('abort', follow);
  const timer =
    ms === undefined
      ? undefined
      : setTimeout(() => controller.abort(new TimedOut(`no answer within ${ms / SECOND}s`)), ms);
  try {
    return await work(controller);
  } finally {
    clearTimeout(timer);
    outer.removeEventListener('abort', follow);
  }
}
