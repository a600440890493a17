import zlib from 'node:zlib';

/** zlib's own 16 kB for each call would be most of what a sweep allocates outside the heap. */
const CHUNK_BYTES = 2048;

/** An object as it was judged, held until it is archived. Compressed, so that thousands fit in a small Lambda. */
export class Manifest {
  readonly redacted: boolean;
  /** The length of its JSON. */
  readonly bytes: number;
  readonly #packed: string;

  constructor(json: string, redacted = false) {
    this.redacted = redacted;
    this.bytes = json.length;
    // As a string, since zlib's buffer is a view of a far larger one.
    this.#packed = zlib.deflateRawSync(json, { level: 1, chunkSize: CHUNK_BYTES }).toString('latin1');
  }

  get packedBytes(): number {
    return this.#packed.length;
  }

  json(): string {
    return zlib.inflateRawSync(Buffer.from(this.#packed, 'latin1'), { chunkSize: CHUNK_BYTES }).toString();
  }
}
