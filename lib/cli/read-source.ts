import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { InputError, messageOf } from '../base/errors.ts';
import type { Source } from '../config/document.ts';

export interface Expectation {
  mostBytes: number;
  /** The fix for each. */
  ifLarger: string;
  ifEmpty: string;
}

/** A text file, or standard input for `-`. A pipe has no size, so reading it stops at the limit. */
export async function readSource(file: string, expectation: Expectation): Promise<Source> {
  const origin = file === '-' ? 'standard input' : file;
  await checkSize(origin, [file], expectation);
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    const stream: AsyncIterable<Buffer> = file === '-' ? process.stdin : createReadStream(file);
    for await (const chunk of stream) {
      size += chunk.length;
      if (size > expectation.mostBytes) break;
      chunks.push(chunk);
    }
  } catch (error) {
    throw new InputError(`cannot read ${origin}: ${messageOf(error)}`);
  }
  if (size > expectation.mostBytes) throw tooLarge(origin, expectation);
  // The Encoding Standard's "decode": UTF-8, unless a byte-order mark says UTF-16.
  const text = legacyHookDecode(Buffer.concat(chunks));
  // Read as a policy, what a failed download or pipe leaves would mean every namespace, with no exclusions.
  if (text.trim() === '') throw new InputError(`${origin} is empty; ${expectation.ifEmpty}`);
  return { origin, text };
}

/** Refuses files that are over the limit together, before any is read. */
export async function checkSize(origin: string, files: readonly string[], expectation: Expectation): Promise<void> {
  let size = 0;
  // What cannot be looked at is reported when it is read.
  for (const file of files) size += file === '-' ? 0 : ((await stat(file).catch(() => undefined))?.size ?? 0);
  if (size > expectation.mostBytes) throw tooLarge(origin, expectation);
}

function tooLarge(origin: string, { mostBytes, ifLarger }: Expectation): InputError {
  return new InputError(`${origin} is larger than ${mostBytes / 1e6} MB; ${ifLarger}`);
}
