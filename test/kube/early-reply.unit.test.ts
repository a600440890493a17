import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { Http1Channel } from '../../lib/kube/net/http1.ts';
import { listen } from '../support/index.ts';

test('a socket whose reply came before its request had left is free only once Node has let go of that request', async () => {
  const server = createServer((peer) => {
    peer.on('error', () => {});
    peer.on('data', (chunk) => {
      if (chunk.includes('HTTP/1.1')) peer.write('HTTP/1.1 503 Busy\r\nContent-Length: 0\r\n\r\n');
    });
  });
  const { port, stop } = await listen(server);
  const socket = connect(port, '127.0.0.1');
  await once(socket, 'connect');
  const channel = new Http1Channel(socket, new URL(`http://127.0.0.1:${port}`));
  onTestFinished(() => (channel.close(), stop()));
  const message = { method: 'POST', path: '/', headers: {}, signal: new AbortController().signal, onData() {} };

  // More than the kernel takes at once.
  const first = await channel.send({ ...message, body: 'x'.repeat(32_000_000) });
  expect([first.status, socket.writableLength, channel.isFree]).toEqual([503, 0, true]);
  expect((await channel.send({ ...message, body: 'x' })).status).toBe(503);
});
