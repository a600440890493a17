import { entrySchema, headerSchema } from './archive-format.ts';
import type { ArchiveEntry, BatchHeader } from './archive-format.ts';
import { linesOf } from './batch-lines.ts';
import { parseStored, unreadable } from './json.ts';
import type { Store } from './store.ts';

const MOST_DAMAGED_LINES_TOLD = 10;

export interface Batch {
  header: BatchHeader;
  /**
   * Reads the rest, once, and keeps what `pick` gives. A damaged line hides only itself, and is told. Throws where the
   * file is not whole, or is over a limit.
   */
  entries: <T>(pick: (entry: ArchiveEntry) => T | undefined, tell: (error: unknown) => void) => Promise<T[]>;
}

/** Undefined where it expired since it was listed. Throws where none of it can be read. */
export async function readBatch(store: Store, key: string): Promise<Batch | undefined> {
  const stored = await store.read(key);
  if (!stored) return undefined;
  const lines = linesOf(key, stored.data);
  return {
    header: parseStored(key, (await lines.next()).value ?? '', headerSchema),
    entries: (pick, tell) => pickEntries(key, lines, pick, tell),
  };
}

async function pickEntries<T>(
  key: string,
  lines: AsyncIterable<string>,
  pick: (entry: ArchiveEntry) => T | undefined,
  tell: (error: unknown) => void,
): Promise<T[]> {
  const picked: T[] = [];
  const damage: unknown[] = [];
  let [number, untold] = [1, 0];
  for await (const line of lines) {
    number += 1;
    if (line.trim() === '') continue;
    try {
      const kept = pick(parseStored(`line ${number} of ${key}`, line, entrySchema));
      if (kept !== undefined) picked.push(kept);
    } catch (error) {
      if (damage.length < MOST_DAMAGED_LINES_TOLD) damage.push(error);
      else untold += 1;
    }
  }
  for (const error of damage) tell(error);
  if (untold > 0) tell(unreadable(`${untold} more lines of ${key}`, 'they are damaged too'));
  return picked;
}
