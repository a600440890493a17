import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';

export interface Message {
  method: string;
  path: string;
  headers: OutgoingHttpHeaders;
  body: string | undefined;
  /** Cancels the request, which then fails with the signal's reason. */
  signal: AbortSignal;
  onData: (chunk: Buffer) => void;
}

export interface Head {
  status: number;
  headers: IncomingHttpHeaders;
}

/** One connection to a server, in either version of HTTP. */
export interface Channel {
  /** A request would be written now, and would wait in no queue. */
  readonly isFree: boolean;
  readonly isClosed: boolean;
  /** Resolves once the whole body has gone to `onData`. */
  send(message: Message): Promise<Head>;
  /** Takes no more requests, and closes after those that it has. */
  retire(): void;
  close(): void;
}
