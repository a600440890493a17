import http from 'node:http';
import type { Socket } from 'node:net';
import { unescape } from 'node:querystring';
import { addressOf } from './address.ts';

/** A proxy answered, and opened no tunnel. */
export class TunnelRefused extends Error {
  /** It may yet do so: the trouble is on its far side. */
  readonly isPassing: boolean;

  constructor(proxy: URL, answer: string, isPassing: boolean) {
    super(`the proxy ${proxy.host} opened no tunnel: ${answer}`);
    this.isPassing = isPassing;
  }
}

/** Asks the proxy at the other end of `socket` to join it to the server. The proxy resolves the server's name. */
export function openTunnel(socket: Socket, proxy: URL, server: URL): Promise<void> {
  return proxy.protocol.startsWith('socks') ? bySocks(socket, proxy, server) : byConnect(socket, proxy, server);
}

function byConnect(socket: Socket, proxy: URL, server: URL): Promise<void> {
  const target = `${server.hostname}:${addressOf(server).port}`;
  const login = Buffer.from(unescape(`${proxy.username}:${proxy.password}`)).toString('base64');
  const headers = {
    host: target,
    connection: 'keep-alive',
    ...(proxy.username && { 'proxy-authorization': `Basic ${login}` }),
  };
  return new Promise((resolve, reject) => {
    http
      .request({ method: 'CONNECT', path: target, headers, createConnection: () => socket })
      .on('error', reject)
      .on('connect', ({ statusCode = 0 }) => {
        if (statusCode >= 200 && statusCode < 300) resolve();
        else
          reject(new TunnelRefused(proxy, `${statusCode} ${http.STATUS_CODES[statusCode] ?? ''}`, statusCode >= 500));
      })
      .end();
  });
}

async function bySocks(socket: Socket, proxy: URL, server: URL): Promise<void> {
  const { SocksClient } = (await import('socks')).default;
  await SocksClient.createConnection({
    existing_socket: socket,
    command: 'connect',
    destination: addressOf(server),
    proxy: {
      ...addressOf(proxy),
      type: proxy.protocol.startsWith('socks4') ? 4 : 5,
      userId: unescape(proxy.username),
      password: unescape(proxy.password),
    },
  }).catch((error: unknown) => {
    // The library's error is no cause to keep: it carries the password.
    const answer = error instanceof Error ? error.message : 'no answer';
    throw new TunnelRefused(proxy, answer, !/authentication|NotAllowed/i.test(answer));
  });
}
