import dns from 'node:dns';
import { once } from 'node:events';
import net from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { dial } from '../../lib/kube/net/dial.ts';

const ADDRESSES = ['127.0.0.1', '127.0.0.2'];

async function listen(host: string, port = 0): Promise<number> {
  const server = net.createServer((socket) => socket.on('error', () => {})).listen(port, host);
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return (server.address() as net.AddressInfo).port;
}

// Only Linux has a second loopback address.
test.runIf(process.platform === 'linux')("an address that is slower than Node's 250 ms is not given up", async () => {
  const port = await listen(ADDRESSES[1]!, await listen(ADDRESSES[0]!));
  const lookup = vi.spyOn(dns, 'lookup').mockImplementation(((_name: string, _options: object, found: Function) =>
    setImmediate(() => {
      found(
        null,
        ADDRESSES.map((address) => ({ address, family: 4 })),
      );
      // While the process stands still, the first address's answer cannot arrive.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
    })) as never);
  onTestFinished(() => lookup.mockRestore());

  const route = { server: new URL(`http://localhost:${port}`), proxy: undefined };
  const socket = await dial(route, {}, [], new AbortController().signal);
  onTestFinished(() => void socket.destroy());

  expect([lookup.mock.calls.length, socket.remoteAddress]).toEqual([1, ADDRESSES[0]]);
});
