import { connect, createServer } from 'node:net';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';

/** A TCP relay to a loopback port that can hold up new connections, and so the TLS handshake. */
export async function startSlowLink(port: number) {
  const server = createServer((near) => {
    near.on('error', () => {});
    void sleep(link.delayMs)
      .then(() => pipeline(near, connect(port, '127.0.0.1'), near))
      .catch(() => near.destroy());
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const link = {
    delayMs: 0,
    url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop: () => void server.close(),
  };
  return link;
}
