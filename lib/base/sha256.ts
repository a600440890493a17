import { createHash } from 'node:crypto';

/** In hex. */
export function sha256Of(data: Buffer | string): string {
  return createHash('sha256').update(data).digest('hex');
}
