import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '../cleanup.ts';
import { millis, type Age } from '../fixtures/time.ts';

export interface ChildClock {
  /** For the child whose time this moves. */
  nodeArgs: string[];
  /** Lets that much time pass at once: what the child has read grows older, and its timers fall due. */
  advance: (time: Age) => void;
  /** Makes the running child's first deadline come now, however slow the machine is. Nothing else grows older. */
  skipToDeadline: () => void;
  /** Sets the wall clock ahead, or behind for a negative offset. Timers and `performance` are left alone. */
  setWallOffset: (offset: Age) => void;
}

/** A clock that jumps when the test says so. One that merely ran fast would time requests out on a busy machine. */
export function childClock(): ChildClock {
  const file = join(tempDir('clock'), 'state.json');
  const preload = new URL('child-clock.mjs', import.meta.url);
  preload.searchParams.set('file', file);
  const state = { skippedMs: 0, deadlineSkips: 0, wallOffsetMs: 0 };
  const set = (change: Partial<typeof state>) => {
    writeFileSync(`${file}.new`, JSON.stringify(Object.assign(state, change)));
    renameSync(`${file}.new`, file);
  };
  set({});
  return {
    nodeArgs: ['--import', preload.href],
    advance: (time) => set({ skippedMs: state.skippedMs + millis(time) }),
    skipToDeadline: () => set({ deadlineSkips: state.deadlineSkips + 1 }),
    setWallOffset: (offset) => set({ wallOffsetMs: millis(offset) }),
  };
}

/** `nodeArgs` for a child whose wall clock is wrong from the start. */
export function skewClock(offset: Age): string[] {
  const clock = childClock();
  clock.setWallOffset(offset);
  return clock.nodeArgs;
}

/** `nodeArgs` for retries that follow at once: backoff, ours and the AWS SDK's, is all jitter. Retry-After still holds. */
export const NO_BACKOFF = ['--import', 'data:text/javascript,Math.random = () => 0'];
