import type * as z from 'zod';
import { LONGEST_TIMER_MS, sleep } from '../base/abort.ts';
import { discard } from '../base/discard.ts';
import { SECOND } from '../base/duration.ts';
import type { DurationOrDisabled } from '../base/duration.ts';
import { Failure, messageOf } from '../base/errors.ts';
import { ownLimitOf } from '../base/own-limits.ts';
import { HANDSHAKE_HINT, HandshakeTimedOut } from '../base/tls-hello.ts';
import type { Allowance, NetworkAllowance } from './allowance.ts';
import { ApiError, isFromBudget } from './api-error.ts';
import type { Credentials, Endpoint } from './endpoint.ts';
import { Login } from './login.ts';
import { TooLarge } from './net/body.ts';
import { isTlsError } from './net/dial.ts';
import { RelayFault } from './net/relay.ts';
import { Slots } from './net/slots.ts';
import type { Priority } from './net/slots.ts';
import { TunnelRefused } from './net/tunnel.ts';
import type { RequestBody, RestoredBody } from './request-body.ts';
import { ATTEMPTS, isTooLate, retryClassOfError, retryClassOfReply, waitMs } from './retry.ts';
import type { RetryClass } from './retry.ts';
import { NotSent, Transport } from './transport.ts';
import type { Exchange, Reply } from './transport.ts';
import { ACCEPT, decodeBody, JSON_TYPE } from './wire.ts';
import type { Form } from './wire.ts';

/** Decides whether a write may leave, before every attempt. */
export interface Gate {
  /** Resolves when it may, and throws when it must not. */
  open(): Promise<void>;
  /** The last word, asked as the request is written. If no, `open` is asked again. */
  isOpen(): boolean;
  /** Told when a request leaves, and when the server has said that it did nothing. */
  onSent(): void;
  onRefused(): void;
}

export interface KubeRequest<T> {
  method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  /** Default: `whole`. */
  form?: Form;
  isList?: boolean;
  body?: RequestBody;
  /** In place of `body`. */
  restored?: RestoredBody;
  contentType?: string;
  /** For a reply that is not one document. */
  decode?: typeof decodeBody;
  /** What a good reply looks like. Any other is treated as a fault on the way. */
  expect: z.ZodType<T>;
  /** In place of the client's own. */
  signal?: AbortSignal | undefined;
  gate?: Gate | undefined;
  /** Default: `read` for a GET, and `write` for any other. */
  priority?: Priority;
  /** For a page that can be asked for again with fewer items: a larger one fails with `TooLarge`. */
  mostBytes?: number | undefined;
  /** Called for each attempt, before anything in the reply is checked. */
  onFirstChunk?: Exchange['onFirstChunk'];
}

export interface Answer<T> {
  body: T;
  /** The server's clock, from its `Date` header. NaN without one. */
  date: number;
  /** The size of the body, unpacked. */
  bytes: number;
}

export interface ClientOptions {
  concurrency: number;
  requestTimeout: DurationOrDisabled;
  /** In place of the endpoint's own. */
  proxyUrl?: string | undefined;
  allowance: NetworkAllowance;
  signal: AbortSignal;
}

type Attempt<T> =
  | { answer: Answer<T> }
  | { retryClass: RetryClass; failure: () => Promise<Failure> | Failure; reply?: Reply };

/** Signed-in, bounded and retried requests to one API server. */
export class KubeClient {
  readonly #endpoint: Endpoint;
  readonly #transport: Transport;
  readonly #slots: Slots;
  readonly #login: Login;
  /** Ends every request that has no signal of its own. */
  readonly signal: AbortSignal;
  readonly pagesAhead: Allowance;

  constructor(endpoint: Endpoint, options: ClientOptions) {
    const { concurrency, requestTimeout, proxyUrl = endpoint.proxyUrl, allowance, signal } = options;
    const timeoutMs = requestTimeout === 'disabled' ? undefined : Math.min(requestTimeout.ms, LONGEST_TIMER_MS);
    const { server, relay, disableCompression } = endpoint;
    this.#endpoint = endpoint;
    this.#transport = new Transport({
      server,
      proxyUrl,
      relay,
      compress: !disableCompression,
      timeoutMs,
      allowance,
    });
    this.#slots = new Slots(concurrency, (shared, mayConnect) => this.#transport.channels.hasRoom(shared, mayConnect));
    this.#login = new Login(endpoint);
    this.signal = signal;
    this.pagesAhead = allowance.pagesAhead;
  }

  async request<T>(request: KubeRequest<T>): Promise<Answer<T>> {
    const { gate, method = 'GET', priority = method === 'GET' ? 'read' : 'write', signal = this.signal } = request;
    const exchange = exchangeFor(request, signal);
    const turn = { priority, signal, askedAt: performance.now() };
    const seen: RetryClass[] = [];
    for (;;) {
      if (gate) await this.#open(gate, signal);
      const credentials = await this.#login.credentials(signal);
      const attempt = await this.#slots.run(turn, () => this.#attempt(request, exchange, credentials));
      if ('answer' in attempt) return attempt.answer;

      seen.push(attempt.retryClass);
      if (seen.filter((retryClass) => retryClass === attempt.retryClass).length >= ATTEMPTS[attempt.retryClass]) {
        throw await attempt.failure();
      }
      if (!isTooLate(attempt.retryClass)) await sleep(waitMs(seen, attempt.reply), signal);
    }
  }

  close(): void {
    this.#login.close();
    this.#transport.close();
  }

  /** For lack of sockets, facts are read one after another and can go stale meanwhile. That is tried until there are some. */
  async #open(gate: Gate, signal: AbortSignal): Promise<void> {
    const { channels } = this.#transport;
    for (;;) {
      const lackedSockets = channels.lacksSockets;
      try {
        return await gate.open();
      } catch (error) {
        if (!(error instanceof TooSlow && (lackedSockets || channels.lacksSockets))) throw error;
      }
      await sleep(SECOND, signal);
    }
  }

  async #attempt<T>(request: KubeRequest<T>, exchange: Exchange, credentials: Credentials): Promise<Attempt<T>> {
    const { signal } = exchange;
    let reply: Reply;
    try {
      reply = await this.#transport.send(exchange, credentials);
    } catch (error) {
      if (error instanceof RelayFault && error.isUndelivered) request.gate?.onRefused();
      signal.throwIfAborted();
      if (error instanceof TooLarge) throw error;
      const retryClass = error instanceof NotSent ? 'gateClosed' : retryClassOfError(error);
      return { retryClass, failure: () => (isTooLate(retryClass) ? new TooSlow() : this.#failureOf(error)) };
    }

    const { status } = reply;
    const { expect, form, decode = decodeBody } = request;
    const parsed = status < 300 ? expect.safeParse(decode(reply, form)) : undefined;
    if (parsed?.success) {
      const { headers, body } = reply;
      const answer = { body: parsed.data, date: Date.parse(headers.date ?? ''), bytes: body.length };
      discard(body);
      return { answer };
    }

    if ((status >= 400 && status < 500) || isFromBudget(reply)) request.gate?.onRefused();
    if (status === 401) this.#login.onRefused(credentials);
    const failure = async (): Promise<Failure> =>
      new ApiError(reply, request.path, status === 401 ? await this.#endpoint.hints.unauthorized() : undefined);
    return { retryClass: retryClassOfReply(reply, this.#endpoint.mayRefuseInError), failure, reply };
  }

  #failureOf(error: unknown): Failure {
    const known = error instanceof RelayFault ? error.failure : ownLimitOf(error);
    if (known?.hint) return known;
    const cause = known?.cause ?? error;
    const message = known?.message ?? `cannot reach ${new URL(this.#endpoint.server).host}: ${messageOf(error)}`;
    return new Failure(message, {
      cause,
      kind: 'unreachable',
      hint: hintFor(cause) ?? this.#endpoint.hints.unreachable,
    });
  }
}

/** What justifies a write kept going stale before the write could leave. */
export class TooSlow extends Failure {
  constructor() {
    super('the cluster answers too slowly to confirm a change at the moment that it is sent', {
      hint: 'The next run tries again. If this lasts, look at the load on the API server.',
    });
  }
}

function hintFor(cause: unknown): string | undefined {
  if (cause instanceof HandshakeTimedOut) return HANDSHAKE_HINT;
  if (isTlsError(cause)) return "Check the cluster's certificate authority, and any proxy that opens TLS on the way.";
  if (!(cause instanceof TunnelRefused)) return undefined;
  return "Check the proxy's user and password, and that it allows and can reach this server.";
}

function exchangeFor<T>(request: KubeRequest<T>, signal: AbortSignal): Exchange {
  const {
    method = 'GET',
    path,
    form = 'whole',
    isList,
    body = request.restored,
    contentType = JSON_TYPE,
    gate,
    mostBytes,
    onFirstChunk,
  } = request;
  const maySend = (): boolean => {
    if (gate?.isOpen() === false) return false;
    gate?.onSent();
    return true;
  };
  return {
    method,
    path,
    accept: ACCEPT[isList ? 'list' : 'object'][form],
    mostBytes,
    signal,
    maySend,
    onFirstChunk,
    body: body === undefined ? undefined : { type: contentType, text: JSON.stringify(body) },
  };
}
