import pLimit from 'p-limit';
import type { LimitFunction } from 'p-limit';
import { getOrAdd } from '../../base/collections.ts';
import type { SignIn } from '../endpoint.ts';

/** What shows the server who we are: a header, a client certificate, or both. */
export interface UserCredentials {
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

interface Slot {
  turn: LimitFunction;
  credentials?: UserCredentials;
}

/** For the life of the process, so that a plan and the apply after it ask a person only once. */
const cache = new Map<string, Slot>();

/** Keeps what `obtain` gives until it expires or is refused. Contexts with the same `source` share it. */
export function cachedCredentials(
  source: unknown,
  { signal, refused }: SignIn,
  obtain: () => Promise<UserCredentials>,
): Promise<UserCredentials> {
  const slot = getOrAdd(cache, JSON.stringify(source), (): Slot => ({ turn: pLimit(1) }));
  const isGood = ({ authorization, cert, expiresAt = Infinity }: UserCredentials): boolean =>
    Date.now() < expiresAt &&
    !(refused && refused.headers.authorization === authorization && refused.tls.cert === cert);
  return slot.turn(async () => {
    if (slot.credentials && isGood(slot.credentials)) return slot.credentials;
    signal.throwIfAborted();
    slot.credentials = await obtain();
    return slot.credentials;
  });
}
