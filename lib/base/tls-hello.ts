import type { TLSSocket } from 'node:tls';
import { SECOND } from './duration.ts';

// Node 24 offers a post-quantum key, so its first message spans two packets. Some firewalls drop such a hello in silence.

const LONGEST_HANDSHAKE_MS = 10 * SECOND;

export const HANDSHAKE_HINT =
  'The connection opened, so the route is fine. A firewall that filters by server name may be dropping the long TLS hello of Node 24: deploy with shortTlsHello=true, or set KUBESWEEP_SHORT_TLS_HELLO=true. On a VPN, check the MTU too.';

export class HandshakeTimedOut extends Error {
  readonly code = 'ETIMEDOUT';

  constructor() {
    super(`the TLS handshake got no answer within ${LONGEST_HANDSHAKE_MS / SECOND}s`);
  }
}

/** Options for a TLS connection. */
export function helloOptions(): { ecdhCurve?: string } {
  return process.env.KUBESWEEP_SHORT_TLS_HELLO?.toLowerCase() === 'true' ? { ecdhCurve: 'X25519:P-256:P-384' } : {};
}

/** Fails the socket with `HandshakeTimedOut` if its handshake stalls once it has connected. */
export function limitHandshake(socket: TLSSocket): TLSSocket {
  const start = (): void => {
    const timer = setTimeout(() => socket.destroy(new HandshakeTimedOut()), LONGEST_HANDSHAKE_MS).unref();
    for (const event of ['secureConnect', 'close']) socket.once(event, () => clearTimeout(timer));
  };
  // Ahead of Node's own listener, so that the time runs from before the hello leaves.
  if (socket.connecting) socket.prependOnceListener('connect', start);
  else start();
  return socket;
}
