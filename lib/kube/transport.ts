import http from 'node:http';
import https from 'node:https';
import type { Socket } from 'node:net';
import { createSecureContext, TLSSocket } from 'node:tls';
import type { ConnectionOptions } from 'node:tls';
import { promisify } from 'node:util';
import zlib from 'node:zlib';
import { getOrAdd } from '../base/collections.ts';
import type { Credentials } from './endpoint.ts';

export interface Exchange {
  method: string;
  path: string;
  accept: string;
  body?: { type: string; text: string } | undefined;
  signal: AbortSignal;
  /** Asked once the connection is ready, in the same tick that the request is written. */
  maySend?: (() => boolean) | undefined;
}

export interface Reply {
  status: number;
  headers: http.IncomingHttpHeaders;
  body: Buffer;
}

/** `maySend` said no, and no byte of the request left. */
export class NotSent extends Error {}

export class TimedOut extends Error {}

const gunzip = promisify(zlib.gunzip);
const LARGEST_BODY = 256 * 1024 * 1024;
const LARGEST_CHUNK = 16 * 1024 * 1024;

/** Kept-alive connections to one server. It lives for one sweep: a socket that Lambda froze may be dead. */
export class Transport {
  readonly #server: URL;
  readonly #agent: http.Agent;
  readonly #timeoutMs: number | undefined;

  private constructor(server: URL, agent: http.Agent, timeoutMs: number | undefined) {
    this.#server = server;
    this.#agent = agent;
    this.#timeoutMs = timeoutMs;
  }

  static async open(
    server: string,
    options: { proxyUrl: string | undefined; connections: number; timeoutMs: number | undefined },
  ): Promise<Transport> {
    const url = new URL(server);
    const pooling = { keepAlive: true, maxSockets: options.connections };
    return new Transport(url, await createAgent(url, options.proxyUrl, pooling), options.timeoutMs);
  }

  async send(exchange: Exchange, credentials: Credentials): Promise<Reply> {
    const reply = await this.#roundTrip(exchange, credentials);
    if (reply.headers['content-encoding'] !== 'gzip') return reply;
    return {
      ...reply,
      body: await gunzip(reply.body, { chunkSize: chunkSizeFor(reply.body), maxOutputLength: LARGEST_BODY }),
    };
  }

  close(): void {
    this.#agent.destroy();
  }

  #roundTrip({ method, path, accept, body, signal, maySend }: Exchange, credentials: Credentials): Promise<Reply> {
    signal.throwIfAborted();
    const request = (this.#server.protocol === 'http:' ? http : https).request(this.#server, {
      ...tlsOptionsFor(credentials),
      agent: this.#agent,
      method,
      // Some gateways serve a cluster under a path.
      path: this.#server.pathname.replace(/\/$/, '') + path,
      headers: {
        ...credentials.headers,
        accept,
        'accept-encoding': 'gzip',
        'user-agent': 'kubesweep',
        ...(body && { 'content-type': body.type, 'content-length': Buffer.byteLength(body.text) }),
      },
    });

    let timer: NodeJS.Timeout | undefined;
    let abort = (): void => {};
    return new Promise<Reply>((resolve, reject) => {
      // A request that still waits for a proxy's tunnel emits nothing when destroyed.
      const fail = (error: unknown): void => {
        reject(error);
        request.destroy();
      };
      abort = () => fail(signal.reason);
      signal.addEventListener('abort', abort);
      const limit = this.#timeoutMs;
      if (limit !== undefined) timer = setTimeout(() => fail(new TimedOut(`no answer within ${limit / 1000}s`)), limit);

      request.on('error', fail);
      request.on('socket', (socket) => {
        whenConnected(socket, () => (maySend?.() === false ? fail(new NotSent()) : request.end(body?.text)));
      });
      request.on('response', (response) => {
        const chunks: Buffer[] = [];
        let size = 0;
        response.on('error', fail);
        response.on('data', (chunk: Buffer) => {
          size += chunk.length;
          if (size > LARGEST_BODY) fail(new Error('the reply is larger than 256 MiB'));
          else chunks.push(chunk);
        });
        response.on('end', () => {
          resolve({ status: response.statusCode ?? 0, headers: response.headers, body: Buffer.concat(chunks) });
        });
      });
    }).finally(() => {
      clearTimeout(timer);
      signal.removeEventListener('abort', abort);
    });
  }
}

async function createAgent(server: URL, proxyUrl: string | undefined, pooling: http.AgentOptions): Promise<http.Agent> {
  if (proxyUrl) return (await import('./proxy-agent.ts')).createProxyAgent(proxyUrl, pooling);
  return server.protocol === 'http:' ? new http.Agent(pooling) : new https.Agent(pooling);
}

/** gzip ends with the unpacked size. One buffer that holds it all spares joining the parts, which doubles a page's memory. */
function chunkSizeFor(gzipped: Buffer): number {
  const stated = gzipped.length < 4 ? 0 : gzipped.readUInt32LE(gzipped.length - 4);
  return Math.min(stated, LARGEST_CHUNK) + zlib.constants.Z_MIN_CHUNK;
}

const tlsOptions = new WeakMap<Credentials, ConnectionOptions>();

/** Given certificates, Node would parse them for every connection and name its pool by them for every request. */
function tlsOptionsFor(credentials: Credentials): ConnectionOptions {
  const { ca, cert, key, ...rest } = credentials.tls;
  return getOrAdd(tlsOptions, credentials, () => ({ ...rest, secureContext: createSecureContext({ ca, cert, key }) }));
}

function whenConnected(socket: Socket, then: () => void): void {
  if (socket instanceof TLSSocket && !socket.getPeerFinished()) socket.once('secureConnect', then);
  else if (socket.connecting) socket.once('connect', then);
  else then();
}
