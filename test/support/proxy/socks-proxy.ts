import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { isLoopback, listen, LOOPBACK } from '../net.ts';

const [VERSION, NO_LOGIN, BY_PASSWORD, IPV4, NOT_ALLOWED] = [5, 0, 2, 1, 2];

/** A SOCKS5 proxy that tunnels to loopback and nowhere else. `hosts` are names, and the port that each stands for. */
export async function startSocksProxy(hosts: Record<string, number> = {}) {
  const tunnels: { target: string; login: string | undefined }[] = [];

  async function serve(client: Socket): Promise<void> {
    // A client waits for the answer to each message, so each arrives alone.
    const next = async () => ((await once(client, 'data')) as [Buffer])[0];
    const answer = (code: number) => client.write(Buffer.from([VERSION, code, 0, IPV4, 0, 0, 0, 0, 0, 0]));

    const hasLogin = (await next()).subarray(2).includes(BY_PASSWORD);
    client.write(Buffer.from([VERSION, hasLogin ? BY_PASSWORD : NO_LOGIN]));
    let login: string | undefined;
    if (hasLogin) {
      const message = await next();
      const userEnd = 2 + message.readUInt8(1);
      login = `${message.toString('utf8', 2, userEnd)}:${message.toString('utf8', userEnd + 1)}`;
      client.write(Buffer.from([1, 0]));
    }

    const request = await next();
    const host = request[3] === IPV4 ? request.subarray(4, 8).join('.') : request.subarray(5, -2).toString();
    const asked = request.readUInt16BE(request.length - 2);
    tunnels.push({ target: `${host}:${asked}`, login });
    const port = hosts[host] ?? (isLoopback(host) ? asked : undefined);
    if (!port) {
      answer(NOT_ALLOWED);
      return;
    }
    const upstream = connect(port, LOOPBACK).on('error', () => client.destroy());
    client.once('close', () => upstream.destroy());
    answer(0);
    client.pipe(upstream).pipe(client);
  }

  const server = createServer((client) => void serve(client.on('error', () => {})).catch(() => client.destroy()));
  const { port, stop } = await listen(server);
  return { url: `socks5://${LOOPBACK}:${port}`, tunnels, stop };
}
