import pLimit from 'p-limit';
import type { LimitFunction } from 'p-limit';
import { getOrAdd } from '../../base/collections.ts';
import type { SignIn } from '../endpoint.ts';

/** What shows the server who we are: a header, a client certificate, or both. */
export interface Proof {
  authorization?: string | undefined;
  cert?: string | undefined;
  key?: string | undefined;
  expiresAt?: number | undefined;
}

export function bearer(token: string): string {
  const trimmed = token.trim();
  if (!/^[ -~]+$/.test(trimmed)) throw new Error('the token is empty, or is not one line of plain text');
  return `Bearer ${trimmed}`;
}

interface Kept {
  turn: LimitFunction;
  proof?: Proof;
}

/** For the life of the process, so that a plan and the apply after it ask a person only once. */
const kept = new Map<string, Kept>();

/** Keeps what `obtain` gives until it expires or is refused. Contexts with the same `source` share it. */
export function keptProof(source: unknown, { signal, refused }: SignIn, obtain: () => Promise<Proof>): Promise<Proof> {
  const slot = getOrAdd(kept, JSON.stringify(source), (): Kept => ({ turn: pLimit(1) }));
  const isGood = ({ authorization, cert, expiresAt = Infinity }: Proof): boolean =>
    Date.now() < expiresAt &&
    !(refused && refused.headers.authorization === authorization && refused.tls.cert === cert);
  return slot.turn(async () => {
    if (slot.proof && isGood(slot.proof)) return slot.proof;
    signal.throwIfAborted();
    slot.proof = await obtain();
    return slot.proof;
  });
}
