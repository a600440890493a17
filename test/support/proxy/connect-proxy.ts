import { createServer, type IncomingHttpHeaders } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect } from 'node:net';
import { isLoopback, listen, LOOPBACK } from '../net.ts';

export interface ConnectProxy {
  url: string;
  /** Host names, and the loopback port that each stands for. */
  hosts: Record<string, number>;
  /** Every CONNECT, refused ones too. A target is `host:port`. */
  tunnels: { target: string; headers: IncomingHttpHeaders }[];
  stop: () => Promise<void>;
}

/** An HTTP proxy that tunnels to loopback and nowhere else. Given a certificate, it is reached over TLS. */
export async function startConnectProxy(
  hosts: Record<string, number> = {},
  tls?: { cert: string; key: string },
): Promise<ConnectProxy> {
  const tunnels: ConnectProxy['tunnels'] = [];
  const server = tls ? createSecureServer(tls) : createServer();
  server.on('request', (_request, response) => response.writeHead(405).end());
  server.on('connect', ({ url: target = '', headers }, client, head) => {
    tunnels.push({ target, headers });
    client.on('error', () => client.destroy());
    const [host = '', asked] = target.split(':');
    const port = hosts[host] ?? (isLoopback(host) ? Number(asked) : undefined);
    if (!port) {
      client.end('HTTP/1.1 403 Forbidden\r\n\r\n');
      return;
    }
    const upstream = connect(port, LOOPBACK, () => {
      client.write('HTTP/1.1 200 Connection Established\r\n\r\n');
      upstream.write(head);
      client.pipe(upstream).pipe(client);
    });
    upstream.on('error', () => client.destroy());
    client.once('close', () => upstream.destroy());
  });
  const { port, stop } = await listen(server);
  return { url: `${tls ? 'https' : 'http'}://${LOOPBACK}:${port}`, hosts, tunnels, stop };
}
