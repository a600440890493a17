import { advice, bareCommand } from '../../base/advice.ts';
import type { Advice } from '../../base/advice.ts';

/** For what a dump lacks. `words` follow `kubectl get`. */
export function addDumpHint(words: string): Advice {
  return advice`Add another --from with: ${bareCommand(`kubectl get ${words}`)}`;
}
