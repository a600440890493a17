import { createReadStream } from 'node:fs';
import { InputError, messageOf } from '../base/errors.ts';
import type { Source } from '../config/document.ts';

export interface Expectation {
  mostBytes: number;
  /** The fix for each. */
  ifLarger: string;
  ifEmpty: string;
}

/** A UTF-8 file, or standard input for `-`. Reading stops at the limit, so an endless one is refused too. */
export async function readSource(file: string, { mostBytes, ifLarger, ifEmpty }: Expectation): Promise<Source> {
  const origin = file === '-' ? 'standard input' : file;
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    const stream: AsyncIterable<Buffer> = file === '-' ? process.stdin : createReadStream(file);
    for await (const chunk of stream) {
      size += chunk.length;
      if (size > mostBytes) break;
      chunks.push(chunk);
    }
  } catch (error) {
    throw new InputError(`cannot read ${origin}: ${messageOf(error)}`);
  }
  if (size > mostBytes) throw new InputError(`${origin} is larger than ${mostBytes / 1e6} MB; ${ifLarger}`);
  const text = decode(origin, Buffer.concat(chunks));
  // Read as a policy, what a failed download or pipe leaves would mean every namespace, with no exclusions.
  if (text.trim() === '') throw new InputError(`${origin} is empty; ${ifEmpty}`);
  return { origin, text };
}

function decode(origin: string, bytes: Buffer): string {
  const notText = new InputError(`${origin} is not UTF-8 text; save it as UTF-8`);
  // UTF-16 without a byte-order mark is valid UTF-8 but for this.
  if (bytes.includes(0)) throw notText;
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw notText;
  }
}
