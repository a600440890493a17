import zlib from 'node:zlib';
import { Failure } from '../base/errors.ts';
import { MOST_BATCH_LINES } from './archive-format.ts';
import { unreadable } from './json.ts';

const KIB = 1024;
const MIB = 1024 * KIB;

// Each limit is above all that a release can write. An API server takes 3 MiB for one object, which JSON's escapes can
// make six times as long. Release 0.1.0 put 500 in a batch however large they were.
const MOST_MIB_IN_A_LINE = 32;
const MOST_MIB = 1024;

/** The most that deflate can shrink anything by. */
const BEST_RATIO = 1032;
const NEWLINE = 0x0a;

/** The lines of a batch, of which only one is unpacked at a time. Throws where it is damaged or over a limit. */
export async function* linesOf(key: string, packed: Buffer): AsyncGenerator<string, void> {
  // One that may be too large is measured first, so that its reader has kept nothing of it when it is refused.
  if (packed.length * BEST_RATIO > MOST_MIB * MIB) for await (const _ of pieces(key, packed));
  for await (const line of pieces(key, packed)) yield Buffer.concat(line).toString();
}

/** Each line, in the pieces in which it was unpacked. */
async function* pieces(key: string, packed: Buffer): AsyncGenerator<Buffer[], void> {
  const tooLarge = (what: string): Failure =>
    new Failure(`${key} in the store is refused: ${what}`, {
      hint: 'kubesweep writes no such batch. Move it out of the store, and find out who put it there.',
    });
  let line: Buffer[] = [];
  let [lines, lineBytes, bytes] = [0, 0, 0];
  for await (const chunk of unpack(key, packed)) {
    bytes += chunk.length;
    if (bytes > MOST_MIB * MIB) throw tooLarge(`it unpacks to more than ${MOST_MIB} MiB`);
    for (let start = 0; start < chunk.length;) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline < 0 ? chunk.length : newline;
      line.push(chunk.subarray(start, end));
      lineBytes += end - start;
      if (lineBytes > MOST_MIB_IN_A_LINE * MIB) throw tooLarge(`it has a line of more than ${MOST_MIB_IN_A_LINE} MiB`);
      start = end + 1;
      if (newline < 0) continue;
      if (++lines > MOST_BATCH_LINES) throw tooLarge(`it has more than ${MOST_BATCH_LINES} lines`);
      yield line;
      [line, lineBytes] = [[], 0];
    }
  }
  if (lineBytes > 0) yield line;
}

async function* unpack(key: string, packed: Buffer): AsyncGenerator<Buffer, void> {
  // Most batches are tiny, and a large one is much quicker in large chunks.
  const chunkSize = Math.min(Math.max(packed.length, 16 * KIB), MIB);
  try {
    yield* zlib.createGunzip({ chunkSize }).end(packed);
  } catch {
    throw unreadable(key, 'it is not whole gzip');
  }
}
