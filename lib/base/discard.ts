import { MessageChannel } from 'node:worker_threads';

/** What is handed to a closed port is freed at once. Node 20 has no `ArrayBuffer.transfer`. */
const nowhere = new MessageChannel().port1;
nowhere.close();

/** Frees a buffer that has served, and leaves it empty. V8 would let some 32 MB of them pile up before it looked. */
export function discard({ buffer, length }: Buffer): void {
  // A small one may be part of a pool that others use.
  if (length > Buffer.poolSize && buffer instanceof ArrayBuffer) nowhere.postMessage(undefined, [buffer]);
}
