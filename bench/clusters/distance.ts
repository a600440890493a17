import { connect, createServer } from 'node:net';
import type { Socket } from 'node:net';
import { listen } from '../../test/support/index.ts';
import type { Endpoint } from '../../test/support/kube/api.ts';

export interface Distance extends Endpoint {
  /** What clients were sent since the last call, with TLS and headers. */
  takeBytes: () => number;
  stop: () => Promise<void>;
}

/** Puts a server `roundTripMs` away. It relays TCP and not HTTP, so each client speaks to the real server. */
export async function startDistance({ url, ca }: Endpoint, roundTripMs: number): Promise<Distance> {
  const upstream = new URL(url);
  let bytes = 0;
  const forward = (from: Socket, to: Socket): void => {
    // Timers of one length fire in the order in which they were set.
    from.on('data', (chunk) => setTimeout(() => to.write(chunk), roundTripMs / 2));
    from.on('close', () => setTimeout(() => to.end(), roundTripMs / 2));
    from.on('error', () => to.destroy());
  };
  const server = createServer({ noDelay: true }, (client) => {
    const far = connect({ host: upstream.hostname, port: Number(upstream.port), noDelay: true });
    far.on('data', (chunk) => (bytes += chunk.length));
    forward(client, far);
    forward(far, client);
  });
  const { port, stop } = await listen(server);
  const takeBytes = (): number => {
    const taken = bytes;
    bytes = 0;
    return taken;
  };
  return { url: `https://${upstream.hostname}:${port}`, ca, takeBytes, stop };
}
