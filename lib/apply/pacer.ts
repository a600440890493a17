import pLimit from 'p-limit';
import { sleep } from '../base/abort.ts';
import { SECOND } from '../base/duration.ts';
import type { Limits } from '../config/schema.ts';

/** Lets writes through one after another, `changesPerSecond` at most. */
export type Pacer = (admit: () => Promise<void>) => Promise<void>;

export function createPacer({ changesPerSecond }: Limits, halt: AbortSignal): Pacer {
  if (changesPerSecond === 'disabled') return (admit) => admit();
  const oneAtATime = pLimit(1);
  let nextAt = 0;
  return (admit) =>
    oneAtATime(async () => {
      if (nextAt > performance.now()) await sleep(nextAt - performance.now(), halt);
      await admit();
      nextAt = performance.now() + SECOND / changesPerSecond;
    });
}
