import pLimit from 'p-limit';
import type { LimitFunction } from 'p-limit';
import type * as z from 'zod';
import { LONGEST_TIMER_MS, sleep, untilAborted } from '../base/abort.ts';
import { MINUTE } from '../base/duration.ts';
import type { DurationOrDisabled } from '../base/duration.ts';
import { codeOf, Failure, messageOf } from '../base/errors.ts';
import { ApiError, isFromBudget } from './api-error.ts';
import type { NetworkBudget } from './budget.ts';
import type { Credentials, Endpoint } from './endpoint.ts';
import { ATTEMPTS, backoffMs, troubleOfError, troubleOfReply } from './retry.ts';
import type { Trouble } from './retry.ts';
import { NotSent, Transport } from './transport.ts';
import type { Exchange, Reply } from './transport.ts';
import { decodeBody, JSON_TYPE } from './wire.ts';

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
  accept?: string;
  body?: unknown;
  contentType?: string;
  /** What a good reply looks like. Any other is treated as a fault on the way. */
  expect: z.ZodType<T>;
  /** In place of the client's own. */
  signal?: AbortSignal | undefined;
  gate?: Gate | undefined;
}

export interface Answer<T> {
  body: T;
  /** The server's clock, from its `Date` header. NaN without one. */
  date: number;
}

export interface ClientOptions {
  concurrency: number;
  requestTimeout: DurationOrDisabled;
  /** In place of the endpoint's own. */
  proxyUrl?: string | undefined;
  budget: NetworkBudget;
  signal: AbortSignal;
}

type Attempt<T> =
  | { answer: Answer<T> }
  | { trouble: Trouble; failure: () => Promise<Failure> | Failure; reply?: Reply };

/** Far below the 15 minutes of an EKS token, and the 5 that the SDK leaves on the credentials that sign it. */
const CREDENTIALS_MAX_AGE_MS = MINUTE;

/** Signed-in, bounded and retried requests to one API server. */
export class KubeClient {
  readonly #endpoint: Endpoint;
  readonly #transport: Transport;
  readonly #slots: LimitFunction;
  /** Ends every request that has no signal of its own. */
  readonly signal: AbortSignal;
  #credentials: { value: Promise<Credentials>; askedAt: number } | undefined;

  private constructor(endpoint: Endpoint, transport: Transport, { concurrency, signal }: ClientOptions) {
    this.#endpoint = endpoint;
    this.#transport = transport;
    this.#slots = pLimit(concurrency);
    this.signal = signal;
  }

  static async open(endpoint: Endpoint, options: ClientOptions): Promise<KubeClient> {
    const { concurrency, requestTimeout, proxyUrl = endpoint.proxyUrl } = options;
    const timeoutMs = requestTimeout === 'disabled' ? undefined : Math.min(requestTimeout.ms, LONGEST_TIMER_MS);
    const transport = await Transport.open(endpoint.server, { proxyUrl, connections: concurrency, timeoutMs });
    return new KubeClient(endpoint, transport, options);
  }

  async request<T>(request: KubeRequest<T>): Promise<Answer<T>> {
    const signal = request.signal ?? this.signal;
    const seen: Trouble[] = [];
    for (;;) {
      await request.gate?.open();
      const attempt = await this.#attempt(request, signal);
      if ('answer' in attempt) return attempt.answer;

      seen.push(attempt.trouble);
      if (seen.filter((trouble) => trouble === attempt.trouble).length >= ATTEMPTS[attempt.trouble]) {
        throw await attempt.failure();
      }
      if (attempt.trouble !== 'notSent') await sleep(backoffMs(seen.length - 1, attempt.reply), signal);
    }
  }

  close(): void {
    this.#transport.close();
  }

  async #attempt<T>(request: KubeRequest<T>, signal: AbortSignal): Promise<Attempt<T>> {
    const signingIn = this.#signIn();
    const credentials = await untilAborted(signingIn, signal);
    let reply: Reply;
    try {
      reply = await this.#slots(() => this.#transport.send(exchangeFor(request, signal), credentials));
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof NotSent) return { trouble: 'notSent', failure: () => new TooSlow() };
      return { trouble: troubleOfError(error), failure: () => this.#unreachable(error) };
    }

    const { status } = reply;
    const parsed = status < 300 ? request.expect.safeParse(decodeBody(reply)) : undefined;
    if (parsed?.success) return { answer: { body: parsed.data, date: Date.parse(reply.headers.date ?? '') } };

    if ((status >= 400 && status < 500) || isFromBudget(reply)) request.gate?.onRefused();
    if (status === 401 && this.#credentials?.value === signingIn) this.#credentials = undefined;
    const failure = async (): Promise<Failure> =>
      new ApiError(reply, request.path, status === 401 ? await this.#endpoint.hints.unauthorized() : undefined);
    return { trouble: troubleOfReply(reply), failure, reply };
  }

  #signIn(): Promise<Credentials> {
    // By the wall clock, which a token's life follows even while this process is suspended.
    if (!this.#credentials || Math.abs(Date.now() - this.#credentials.askedAt) > CREDENTIALS_MAX_AGE_MS) {
      this.#credentials = { value: this.#endpoint.credentials(), askedAt: Date.now() };
    }
    return this.#credentials.value;
  }

  #unreachable(cause: unknown): Failure {
    const isTls = /CERT|SIGNATURE|SSL|TLS/.test(codeOf(cause) ?? '');
    const hint = isTls
      ? "Check the cluster's certificate authority, and any proxy that opens TLS on the way."
      : this.#endpoint.hints.unreachable;
    const { host } = new URL(this.#endpoint.server);
    return new Failure(`cannot reach ${host}: ${messageOf(cause)}`, { cause, kind: 'unreachable', hint });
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

function exchangeFor<T>(request: KubeRequest<T>, signal: AbortSignal): Exchange {
  const { method = 'GET', path, accept = JSON_TYPE, body, contentType = JSON_TYPE, gate } = request;
  const maySend = (): boolean => {
    if (gate?.isOpen() === false) return false;
    gate?.onSent();
    return true;
  };
  return {
    method,
    path,
    accept,
    signal,
    maySend,
    body: body === undefined ? undefined : { type: contentType, text: JSON.stringify(body) },
  };
}
