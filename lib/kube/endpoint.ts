import type { Hint } from '../base/advice.ts';
import type { Relay } from '../contract/relay-link.ts';

export interface TlsSettings {
  ca?: string | undefined;
  cert?: string | undefined;
  key?: string | undefined;
  servername?: string | undefined;
  rejectUnauthorized?: boolean;
}

export interface Credentials {
  headers: Readonly<Record<string, string | string[]>>;
  tls: TlsSettings;
  /** In milliseconds since the epoch, where it is known. */
  expiresAt?: number | undefined;
}

export interface SignIn {
  /** Aborts once nobody waits for the answer. */
  signal: AbortSignal;
  /** What the server last answered with 401, so that no cache gives it out again. */
  refused?: Credentials | undefined;
}

/** How to reach and sign in to one API server. */
export interface Endpoint {
  server: string;
  proxyUrl?: string | undefined;
  relay?: Relay | undefined;
  /** The server asks another service about each token, and answers 401 whenever that fails. */
  mayRefuseInError?: boolean | undefined;
  disableCompression?: boolean | undefined;
  /** Asked again every minute, at their expiry and after a 401, so no token is used for long. */
  credentials: (signIn: SignIn) => Promise<Credentials>;
  hints: { unauthorized: () => Promise<Hint>; unreachable: Hint };
}
