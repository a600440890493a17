import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '../cleanup.ts';
import { millis, type Age } from '../fixtures/time.ts';

export interface ChildClock {
  /** For the child whose time this moves. */
  nodeArgs: string[];
  /** Lets that much time pass at once: what the child has read grows older, and its timers fall due. */
  advance: (time: Age) => void;
}

/** A clock that jumps when the test says so. One that merely ran fast would time requests out on a busy machine. */
export function childClock(): ChildClock {
  const file = join(tempDir('clock'), 'skipped');
  const preload = new URL('child-clock.mjs', import.meta.url);
  preload.searchParams.set('file', file);
  let skipped = 0;
  const advance = (time: Age) => {
    skipped += millis(time);
    writeFileSync(`${file}.new`, String(skipped));
    renameSync(`${file}.new`, file);
  };
  advance(0);
  return { nodeArgs: ['--import', preload.href], advance };
}

/** `nodeArgs` for retries that follow at once: backoff, ours and the AWS SDK's, is all jitter. Retry-After still holds. */
export const NO_BACKOFF = ['--import', 'data:text/javascript,Math.random = () => 0'];
