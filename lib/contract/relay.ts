// What a sweep and its relay tell each other. A relay is deployed once and seldom again, so version 1 must keep working.

export const RELAY_VERSION = 1;

/** Lambda returns at most 6 MiB, and base64 adds a third. */
export const MOST_RELAYED_BYTES = 4_600_000;

export const HANDSHAKE_TIMED_OUT = 'EHANDSHAKETIMEDOUT';

/** One request to the API server. */
export interface RelayRequest {
  version: typeof RELAY_VERSION;
  /** The relay refuses any but its own. It never takes an address from a request. */
  server: string;
  /** In PEM. A cluster's certificate authority rotates, so the relay holds none. */
  ca: string;
  method: string;
  path: string;
  headers: Record<string, unknown>;
  body?: string | undefined;
  timeoutMs?: number | undefined;
  /** By the relay's own clock. Every request but a GET must have it, and is not sent after it. */
  notAfter?: number | undefined;
}

export type RelayOutcome =
  /** `body` is in base64, and still packed if the server packed it. `tookMs` counts from the sending. */
  | { outcome: 'answered'; status: number; headers: Record<string, string>; body: string; tookMs: number }
  | { outcome: 'tooLarge' }
  | { outcome: 'late' }
  | { outcome: 'refused'; message: string }
  /** `wasSent` is false where no byte of the request left. The code is `HANDSHAKE_TIMED_OUT`, or one of Node's. */
  | { outcome: 'failed'; wasSent: boolean; code: string; message: string };

/** `now` is the relay's clock. */
export type RelayReply = RelayOutcome & { now: number };
