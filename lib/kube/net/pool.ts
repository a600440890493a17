import { TLSSocket } from 'node:tls';
import { anyOf, FINISHED, untilAborted } from '../../base/abort.ts';
import { SOCKETS_PER_CLUSTER, SpareSockets } from '../allowance.ts';
import type { Allowance } from '../allowance.ts';
import type { TlsSettings } from '../endpoint.ts';
import type { Channel, Channels, SocketChannel } from './channel.ts';
import { dial } from './dial.ts';
import type { Route } from './dial.ts';
import { Http1Channel } from './http1.ts';
import { Http2Channel } from './http2.ts';
import { PRIORITIES } from './slots.ts';
import { withTimeout } from './timeout.ts';

/** The connections to one server: one of HTTP/2, or as many of HTTP/1.1 as its requests need and the allowance allows. */
export class Pool implements Channels {
  readonly #route: Route;
  readonly #spareSockets: SpareSockets;
  readonly #timeoutMs: number | undefined;
  /** Oldest first, each with the client certificate that it was opened with. */
  readonly #channels = new Map<SocketChannel, string | undefined>();
  readonly #closing = new AbortController();
  #opening: Promise<void> | undefined;
  #isHttp1 = false;
  /** Until an HTTP/2 server has stated its own. */
  #streamLimit: number = PRIORITIES.length;

  constructor(route: Route, extraSockets: Allowance, timeoutMs: number | undefined) {
    this.#route = route;
    this.#spareSockets = new SpareSockets(extraSockets);
    this.#timeoutMs = timeoutMs;
  }

  get lacksSockets(): boolean {
    return this.#isHttp1 && this.#spareSockets.areLacking;
  }

  /** Past the server's limit Node would queue a request, and write it long after its last check. */
  hasRoom(shared: number, mayConnect: boolean): boolean {
    if (this.#isHttp1) return this.#spareSockets.hasRoom(shared, mayConnect);
    return PRIORITIES.length + shared < this.#streamLimit;
  }

  async withChannel<T>(tls: TlsSettings, signal: AbortSignal, use: (channel: Channel) => Promise<T>): Promise<T> {
    for (;;) {
      signal.throwIfAborted();
      this.#closing.signal.throwIfAborted();
      const channel = this.#findFree(tls);
      if (channel) return use(channel);
      await (this.#isHttp1 ? this.#open(tls, signal) : untilAborted(this.#openShared(tls), signal));
    }
  }

  close(): void {
    this.#closing.abort(FINISHED);
    for (const channel of this.#channels.keys()) channel.close();
    this.#spareSockets.giveBack();
  }

  #findFree({ cert }: TlsSettings): Channel | undefined {
    for (const [channel, openedWith] of this.#channels) {
      if (openedWith !== cert) channel.retire();
      if (channel.isFree) return channel;
      if (!channel.isClosed) continue;
      channel.close();
      this.#channels.delete(channel);
    }
    return undefined;
  }

  #openShared(tls: TlsSettings): Promise<void> {
    if (this.#opening) return this.#opening;
    // A server that keeps asking us to leave, and keeps some request hanging each time, must not pile up sockets.
    if (this.#channels.size >= SOCKETS_PER_CLUSTER) [...this.#channels.keys()][0]?.close();
    const opening = withTimeout(this.#timeoutMs, this.#closing.signal, ({ signal }) => this.#open(tls, signal));
    this.#opening = opening.finally(() => (this.#opening = undefined));
    return this.#opening;
  }

  async #open(tls: TlsSettings, signal: AbortSignal): Promise<void> {
    const { server } = this.#route;
    const protocols = this.#isHttp1 ? ['http/1.1'] : ['h2', 'http/1.1'];
    const socket = await dial(this.#route, tls, protocols, anyOf(signal, this.#closing.signal));
    const isHttp2 = socket instanceof TLSSocket && socket.alpnProtocol === 'h2';
    if (!isHttp2) this.#isHttp1 = true;
    const channel: SocketChannel = isHttp2
      ? new Http2Channel(socket, server, (limit) => this.#limitStreams(channel, limit))
      : new Http1Channel(socket, server);
    this.#channels.set(channel, tls.cert);
    if (this.#closing.signal.aborted) channel.close();
  }

  #limitStreams(channel: Channel, limit: number): void {
    this.#streamLimit = limit;
    if (limit >= PRIORITIES.length) return;
    // Too few streams to keep one for each priority.
    this.#isHttp1 = true;
    channel.retire();
  }
}
