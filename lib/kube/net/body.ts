import zlib from 'node:zlib';
import { codeOf, Failure } from '../../base/errors.ts';
import type { Allowance } from '../allowance.ts';

const MEBIBYTE = 1024 * 1024;
const LARGEST_BODY = 256 * MEBIBYTE;
/** A page this small is let through even where the allowance is spent, so that every list gets on. */
const SMALL_PAGE = 256 * 1024;

/** We stopped reading a reply, for the sake of our own memory. */
export class TooLarge extends Failure {
  constructor(bytes: number) {
    super(`the reply is larger than the ${Math.ceil(bytes / MEBIBYTE)} MiB that kubesweep reads at once`, {
      hint: 'The cluster answered, but did not cut the list into pages. Narrow it with namespaces.include.',
    });
  }
}

/** Gathers one reply's body, within a limit of its own and the invocation's allowance. */
export class Body {
  readonly #allowance: Allowance;
  readonly #mostBytes: number;
  readonly #canShrink: boolean;
  #chunks: Buffer[] = [];
  #size = 0;

  /** `mostBytes` is for a page that can be asked for again with fewer items. */
  constructor(allowance: Allowance, mostBytes: number | undefined) {
    this.#allowance = allowance;
    this.#mostBytes = mostBytes ?? LARGEST_BODY;
    this.#canShrink = mostBytes !== undefined;
  }

  get isEmpty(): boolean {
    return this.#size === 0;
  }

  /** Gives the reason to read no further, if there is one. */
  add(chunk: Buffer): TooLarge | undefined {
    this.#chunks.push(chunk);
    this.#size += chunk.length;
    this.#allowance.take(chunk.length);
    if (this.#size > this.#mostBytes) return new TooLarge(this.#mostBytes);
    const mustYield = this.#canShrink && this.#allowance.isSpent && this.#size > SMALL_PAGE;
    return mustYield ? new TooLarge(this.#size) : undefined;
  }

  /** Synchronous, as parsing is, so that however many pages arrive together, only one is unpacked at a time. */
  unpack(encoding: string | undefined): Buffer {
    const received = Buffer.concat(this.#chunks);
    if (encoding !== 'gzip') return received;
    try {
      // A buffer with room to spare takes it all, which saves copying a page out of many.
      const chunkSize = Math.min(statedSizeOf(received), this.#mostBytes) + zlib.constants.Z_DEFAULT_CHUNK;
      return zlib.gunzipSync(received, { chunkSize, maxOutputLength: this.#mostBytes });
    } catch (error) {
      throw codeOf(error) === 'ERR_BUFFER_TOO_LARGE' ? new TooLarge(this.#mostBytes) : error;
    }
  }

  release(): void {
    this.#allowance.giveBack(this.#size);
    this.#chunks = [];
    this.#size = 0;
  }
}

/** The start of a body, from its first chunk. Only a kilobyte is unpacked, which gives a megabyte at most. */
export function unpackStart(chunk: Buffer, encoding: string | undefined): Buffer {
  const start = chunk.subarray(0, 1024);
  return encoding === 'gzip' ? zlib.gunzipSync(start, { finishFlush: zlib.constants.Z_SYNC_FLUSH }) : start;
}

/** gzip ends with the unpacked size. It is only a hint: the limit is kept by counting. */
function statedSizeOf(packed: Buffer): number {
  return packed.length < 4 ? 0 : packed.readUInt32LE(packed.length - 4);
}
