import http from 'node:http';
import https from 'node:https';
import type { Duplex } from 'node:stream';
import { TLSSocket } from 'node:tls';
import { untilAborted } from '../base/abort.ts';
import { SECOND } from '../base/duration.ts';
import { codeOf, Failure, messageOf } from '../base/errors.ts';
import type { FailureKind } from '../base/errors.ts';
import { ownLimitOf } from '../base/own-limits.ts';
import { HANDSHAKE_HINT, HandshakeTimedOut, helloOptions, limitHandshake } from '../base/tls-hello.ts';

export interface CallOptions {
  abortSignal: AbortSignal;
}

export interface ClientConfig {
  maxAttempts: number;
  requestHandler: Record<string, unknown>;
}

const SOCKETS_PER_HOST = 32;

/** For a service with a low quota of calls. All calls of one client then slow down together. */
export const OFTEN_THROTTLED = { retryMode: 'adaptive', maxAttempts: 8 };

const THROTTLED_HINT = 'AWS kept throttling the call. The next run tries again; if this lasts, sweep less often.';
const VPC_HINT = 'A function in a VPC needs a NAT gateway or VPC endpoints.';

const DENIED =
  /AccessDenied|Forbidden|Unauthorized|UnrecognizedClient|InvalidClientTokenId|ExpiredToken|InvalidSignature|RegionDisabled|CredentialsProviderError/;

/** The connections to AWS of one invocation or command. None outlives it: a socket that Lambda froze may be dead. */
export class AwsSession {
  readonly #agents = createAgents(SOCKETS_PER_HOST);
  readonly #signal: AbortSignal;

  /** No call lasts beyond `signal`. */
  constructor(signal: AbortSignal) {
    this.#signal = signal;
  }

  clientConfig(): ClientConfig {
    return {
      maxAttempts: 5,
      requestHandler: {
        ...this.#agents,
        connectionTimeout: 5 * SECOND,
        requestTimeout: 20 * SECOND,
        throwOnRequestTimeout: true,
      },
    };
  }

  /** Makes a call, and tells its failure as `failureOf` does. */
  async call<T>(
    what: string,
    hint: string,
    send: (options: CallOptions) => Promise<T>,
    throttledHint = THROTTLED_HINT,
  ): Promise<T> {
    try {
      // The SDK's own waits between retries do not watch the signal.
      return await untilAborted(send({ abortSignal: this.#signal }), this.#signal);
    } catch (cause) {
      throw failureOf(what, hint, cause, throttledHint);
    }
  }

  /** Gives back the sockets that no call is using. */
  closeIdle(): void {
    const idle = Object.values(this.#agents).flatMap(({ freeSockets }) => Object.values(freeSockets).flat());
    for (const socket of idle) socket?.destroy();
  }

  close(): void {
    for (const agent of Object.values(this.#agents)) agent.destroy();
  }
}

class HttpsAgent extends https.Agent {
  override createConnection(...args: Parameters<https.Agent['createConnection']>): Duplex | null | undefined {
    const socket = super.createConnection(...args);
    return socket instanceof TLSSocket ? limitHandshake(socket) : socket;
  }
}

/** For a client's `requestHandler`. */
export function createAgents(maxSockets: number): Record<'httpAgent' | 'httpsAgent', http.Agent> {
  // Node's own 250 ms for each of a host's addresses is too little for a far region.
  const pooling = { keepAlive: true, maxSockets, autoSelectFamilyAttemptTimeout: 2 * SECOND };
  return { httpAgent: new http.Agent(pooling), httpsAgent: new HttpsAgent({ ...pooling, ...helloOptions() }) };
}

/** Tells why a call failed, with the fix. `hint` is for when AWS itself refuses. */
export function failureOf(what: string, hint: string, cause: unknown, throttledHint = THROTTLED_HINT): Failure {
  const known = cause instanceof Failure ? cause : ownLimitOf(cause);
  if (known) return Failure.within(`cannot ${what}`, known);
  const name = nameOf(cause);
  const words = ['', 'Error'].includes(name) ? messageOf(cause) : `${name}: ${messageOf(cause)}`;
  return new Failure(`cannot ${what}: ${words}`, {
    cause,
    kind: kindOf(cause),
    hint: generalHint(cause, throttledHint) ?? hint,
  });
}

function nameOf(error: unknown): string {
  return error instanceof Error ? error.name : '';
}

/** Whether AWS answered a call with one of these errors. */
export function failedWith(error: unknown, ...names: string[]): boolean {
  return error instanceof Failure && names.includes(nameOf(error.cause));
}

function kindOf(error: unknown): FailureKind {
  if (DENIED.test(nameOf(error))) return 'denied';
  return nameOf(error) === 'TimeoutError' || /^E[A-Z_]+$/.test(codeOf(error) ?? '') ? 'unreachable' : 'other';
}

function generalHint(error: unknown, throttledHint: string): string | undefined {
  if (error instanceof HandshakeTimedOut) return HANDSHAKE_HINT;
  if (messageOf(error).includes('Region is missing'))
    return 'Set AWS_REGION to the region that kubesweep is deployed in.';
  if (/CredentialsProviderError|ExpiredToken/.test(nameOf(error)))
    return 'Sign in to AWS: set AWS_PROFILE, or renew the credentials.';
  if (/Throttl|TooManyRequests/.test(nameOf(error))) return throttledHint;
  if (error instanceof Error && '$fault' in error && error.$fault === 'server')
    return 'The fault is on the side of AWS. The next run tries again.';
  if (codeOf(error) === 'ENOTFOUND')
    return `Check the region's spelling, in clusters.regions, clusters.accountRegions or AWS_REGION. ${VPC_HINT}`;
  if (kindOf(error) === 'unreachable') return `AWS did not answer. ${VPC_HINT}`;
  return undefined;
}
