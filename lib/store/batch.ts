import { promisify } from 'node:util';
import zlib from 'node:zlib';
import { entrySchema, headerSchema } from './archive-format.ts';
import type { ArchiveEntry, BatchHeader } from './archive-format.ts';
import { parseStored, unreadable } from './json.ts';
import type { Store } from './store.ts';

const gunzip = promisify(zlib.gunzip);

export interface Batch {
  header: BatchHeader;
  /** Parses the lines. A damaged one hides only itself, and is told. */
  entries: (tell: (error: unknown) => void) => ArchiveEntry[];
}

/** Undefined where it expired since it was listed. Throws where none of it can be read. */
export async function readBatch(store: Store, key: string): Promise<Batch | undefined> {
  const stored = await store.read(key);
  if (!stored) return undefined;
  const text = await gunzip(stored.data).catch(() => Promise.reject(unreadable(key, 'it is not whole gzip')));
  const [first = '', ...lines] = text.toString().trimEnd().split('\n');
  return {
    header: parseStored(key, first, headerSchema),
    entries: (tell) =>
      lines.flatMap((line, at) => {
        try {
          return [parseStored(`line ${at + 2} of ${key}`, line, entrySchema)];
        } catch (error) {
          tell(error);
          return [];
        }
      }),
  };
}
