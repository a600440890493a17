import type { OutgoingHttpHeaders } from 'node:http';
import type { Relay } from '../contract/relay-link.ts';
import type { NetworkAllowance } from './allowance.ts';
import type { Credentials } from './endpoint.ts';
import { Body } from './net/body.ts';
import type { Channel, Channels, Head, Message } from './net/channel.ts';
import { Pool } from './net/pool.ts';
import { RelayChannels } from './net/relay.ts';
import { TimedOut, withTimeout } from './net/timeout.ts';

export interface Exchange {
  method: string;
  path: string;
  accept: string;
  body?: { type: string; text: string } | undefined;
  /** For a page that can be asked for again with fewer items: a larger one fails with `TooLarge`. */
  mostBytes?: number | undefined;
  signal: AbortSignal;
  /** Asked once a connection is ready and free, in the same tick that the request is handed to it. */
  maySend: () => boolean;
  /** Shown the start of the reply while the rest is still on its way. */
  onFirstChunk?: Message['onData'] | undefined;
}

export interface Reply extends Head {
  body: Buffer;
  /** How long the server had this request, without any wait or retry before it. */
  tookMs: number;
}

export interface TransportOptions {
  server: string;
  proxyUrl: string | undefined;
  /** In place of sockets of our own, and of the proxy. */
  relay?: Relay | undefined;
  compress: boolean;
  /** For each request. */
  timeoutMs: number | undefined;
  allowance: NetworkAllowance;
}

/** `maySend` said no, and no byte of the request left. After any other error, the server may have acted. */
export class NotSent extends Error {}

/** Single attempts at requests to one server. It lives for one sweep: a socket that Lambda froze may be dead. */
export class Transport {
  readonly #options: TransportOptions;
  /** Some gateways serve a cluster under a path. */
  readonly #basePath: string;
  readonly channels: Channels;

  constructor(options: TransportOptions) {
    const { server, proxyUrl, relay, timeoutMs, allowance } = options;
    const route = { server: new URL(server), proxy: proxyUrl ? new URL(proxyUrl) : undefined };
    this.#options = options;
    this.#basePath = route.server.pathname.replace(/\/$/, '');
    this.channels = relay
      ? new RelayChannels(relay, server, allowance.extraSockets, timeoutMs)
      : new Pool(route, allowance.extraSockets, timeoutMs);
  }

  send(exchange: Exchange, credentials: Credentials): Promise<Reply> {
    return withTimeout(this.#options.timeoutMs, exchange.signal, (attempt) =>
      this.channels.withChannel(credentials.tls, attempt.signal, (channel) =>
        this.#sendOn(channel, exchange, credentials, attempt),
      ),
    );
  }

  close(): void {
    this.channels.close();
  }

  async #sendOn(
    channel: Channel,
    exchange: Exchange,
    credentials: Credentials,
    attempt: AbortController,
  ): Promise<Reply> {
    const { signal } = attempt;
    const body = new Body(this.#options.allowance.pageBytes, exchange.mostBytes);
    const onData = (chunk: Buffer, head: Head): void => {
      if (body.isEmpty) exchange.onFirstChunk?.(chunk, head);
      const objection = signal.aborted ? undefined : body.add(chunk);
      if (objection) attempt.abort(objection);
    };
    const headers = this.#headersFor(exchange, credentials);
    const path = this.#basePath + exchange.path;

    if (!exchange.maySend()) throw new NotSent();
    try {
      const { method } = exchange;
      const sentAt = performance.now();
      const head = await channel.send({ method, path, headers, body: exchange.body?.text, signal, onData });
      const { status, tookMs = performance.now() - sentAt } = head;
      return { status, headers: head.headers, body: body.unpack(head.headers['content-encoding']), tookMs };
    } catch (error) {
      // A connection that died in silence looks like a slow request, so the retry gets a new one.
      if (error instanceof TimedOut) channel.retire();
      throw error;
    } finally {
      body.release();
    }
  }

  #headersFor({ accept, body }: Exchange, credentials: Credentials): OutgoingHttpHeaders {
    const headers: OutgoingHttpHeaders = { accept, 'user-agent': 'kubesweep', ...credentials.headers };
    if (this.#options.compress) headers['accept-encoding'] = 'gzip';
    if (body) {
      headers['content-type'] = body.type;
      headers['content-length'] = Buffer.byteLength(body.text);
    }
    return headers;
  }
}
