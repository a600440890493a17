import { STATUS_CODES, type IncomingHttpHeaders } from 'node:http';

export interface Reply {
  status: number;
  headers?: Record<string, string>;
  /** Anything but text or bytes is sent as JSON. */
  body?: unknown;
}

/** What the proxy does with one request. Fields combine, and take effect in this order. */
export interface Fault {
  delayMs?: number;
  /** Send the client to a new connection for its later requests: GOAWAY, or `Connection: close`. */
  goAway?: boolean;
  /** Never answer. */
  hang?: boolean;
  /** Reset the request before the server sees it, after it has acted, or half-way through the body. */
  reset?: 'before' | 'after' | 'midBody';
  /** With `midBody`: runs once the first half has been sent, and the reset waits for it. */
  halfWay?: () => unknown;
  /** Over HTTP/2 a reset ends only the request's stream, unless this is set. Over HTTP/1.1 it always ends the connection. */
  wholeConnection?: boolean;
  /** Answer in the server's place. */
  reply?: Reply;
  /** Another path and query to ask the server for. */
  url?: string;
  /** Forwards a list with this limit in place of its own. */
  pageSize?: number;
  /** Request headers to replace, in lower case; `undefined` removes one. */
  headers?: IncomingHttpHeaders;
  /** Runs once the server has answered, while the client still waits. */
  after?: () => unknown;
  responseHeaders?: IncomingHttpHeaders;
  /** Edits the response in place, or returns another. The server is asked for uncompressed JSON. */
  json?: (body: JsonBody) => unknown;
}

export interface JsonBody {
  metadata?: Record<string, unknown>;
  items?: unknown[];
  [field: string]: unknown;
}

/** A Kubernetes Status. */
function status(code: number, reason = STATUS_CODES[code]?.replaceAll(' ', ''), message = STATUS_CODES[code]): Fault {
  const body = { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Failure', message, reason, code };
  return { reply: { status: code, body } };
}

export const faults = {
  status,
  expired: (): Fault => status(410, 'Expired', 'The provided continue parameter is too old.'),
  /** As priority and fairness sends it: plain text. */
  throttle: (retryAfterSeconds = 1): Fault => ({
    reply: {
      status: 429,
      headers: { 'content-type': 'text/plain; charset=utf-8', 'retry-after': String(retryAfterSeconds) },
      body: 'Too many requests, please try again later.\n',
    },
  }),
  gatewayPage: (code = 502): Fault => ({
    reply: {
      status: code,
      headers: { 'content-type': 'text/html' },
      body: `<html><body><h1>${code} ${STATUS_CODES[code]}</h1></body></html>`,
    },
  }),
};
