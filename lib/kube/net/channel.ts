import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import type { TlsSettings } from '../endpoint.ts';

export interface Message {
  method: string;
  path: string;
  headers: OutgoingHttpHeaders;
  body: string | undefined;
  /** Cancels the request, which then fails with the signal's reason. */
  signal: AbortSignal;
  onData: (chunk: Buffer, head: Head) => void;
}

export interface Head {
  status: number;
  headers: IncomingHttpHeaders;
  /** From the request's sending to the end of the reply, where a relay has timed that. */
  tookMs?: number;
}

/** What carries a request. */
export interface Channel {
  /** Resolves once the whole body has gone to `onData`. */
  send(message: Message): Promise<Head>;
  /** Takes no more requests, and closes after those that it has. */
  retire(): void;
}

/** One socket to a server, in either version of HTTP. */
export interface SocketChannel extends Channel {
  /** A request would be written now, and would wait in no queue. */
  readonly isFree: boolean;
  readonly isClosed: boolean;
  close(): void;
}

/** The way to one server: our own sockets, or its relay. */
export interface Channels {
  /** Each request needs a socket of its own, and other clusters have all the spare ones. */
  readonly lacksSockets: boolean;
  /** See `Slots`. */
  hasRoom(shared: number, mayConnect: boolean): boolean;
  /** Calls `use` in the same tick in which it finds a channel free. */
  withChannel<T>(tls: TlsSettings, signal: AbortSignal, use: (channel: Channel) => Promise<T>): Promise<T>;
  close(): void;
}
