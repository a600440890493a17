import { SECOND } from '../base/duration.ts';
import { codeOf } from '../base/errors.ts';
import { ownLimitOf } from '../base/own-limits.ts';
import { isFromBudget, isHtml } from './api-error.ts';
import { RelayFault } from './net/relay.ts';
import { TimedOut } from './net/timeout.ts';
import { TunnelRefused } from './net/tunnel.ts';
import type { Reply } from './transport.ts';

/** How many attempts may end in a failure of each class. A retry is safe: reads are idempotent, and writes conditional. */
export const ATTEMPTS = {
  /** At one fault in five, ten in a row come once in ten million requests. */
  transient: 10,
  /** Each of these has already cost a whole `requestTimeout`. */
  timeout: 2,
  noRoute: 3,
  /** Once more, with new credentials. */
  unauthorized: 2,
  /** The same, and then twice more some seconds apart, where a 401 can be a passing fault. */
  perhapsUnauthorized: 4,
  /** The gate closed while the request waited for its connection. That can happen once for each write that is ahead of it. */
  gateClosed: 60,
  /** It reached the relay too late. */
  relayLate: 10,
  /** Lambda throttles a relay in the ordinary way, so this is waited out for about two minutes. */
  relayBusy: 120,
  final: 1,
} as const;
export type RetryClass = keyof typeof ATTEMPTS;

const NO_ROUTE = new Set(['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'EHOSTUNREACH', 'ENETUNREACH']);
/** A connection or a stream that was reset, refused or sent away, or a reply that was garbled. */
const BROKEN = /^(ECONNRESET|ECONNABORTED|EPIPE|HPE_|Z_|ERR_HTTP2_(ERROR|STREAM_|SESSION_|GOAWAY_))/;

const RELAY_CLASSES = { busy: 'relayBusy', late: 'relayLate', refused: 'final' } as const;

export function retryClassOfError(error: unknown): RetryClass {
  if (error instanceof RelayFault) return retryClassOfRelayFault(error);
  const code = codeOf(error) ?? '';
  if (error instanceof TimedOut || code === 'ETIMEDOUT') return 'timeout';
  // Files and memory come free as other clusters finish.
  if (ownLimitOf(error)) return 'transient';
  if (error instanceof TunnelRefused) return error.isPassing ? 'noRoute' : 'final';
  if (NO_ROUTE.has(code)) return 'noRoute';
  return BROKEN.test(code) ? 'transient' : 'final';
}

function retryClassOfRelayFault({ kind, failure: { cause } }: RelayFault): RetryClass {
  if (kind !== 'lost' && kind !== 'network') return RELAY_CLASSES[kind];
  return kind === 'lost' && !codeOf(cause) ? 'transient' : retryClassOfError(cause);
}

/** For a reply that could not be used. One with a status of success had the wrong body. */
export function retryClassOfReply(reply: Reply, mayRefuseInError = false): RetryClass {
  const { status } = reply;
  if (isFromBudget(reply)) return 'final';
  if (status < 300 || status === 408 || status === 429 || status >= 500 || isHtml(reply)) return 'transient';
  if (status !== 401) return 'final';
  return mayRefuseInError ? 'perhapsUnauthorized' : 'unauthorized';
}

const FIRST_BACKOFF_MS = 50;
const LONGEST_BACKOFF_MS = 2 * SECOND;
const LONGEST_RETRY_AFTER_MS = 60 * SECOND;
const BETWEEN_REFUSALS_MS = 2 * SECOND;

/** The request was held back because its facts went stale on the way. */
export function isTooLate(retryClass: RetryClass): boolean {
  return retryClass === 'gateClosed' || retryClass === 'relayLate';
}

/** How long to wait after these failures, of which the last was `reply` if it had one. */
export function waitMs(seen: readonly RetryClass[], reply: Reply | undefined): number {
  const isRefusedAgain = seen.at(-1) === 'perhapsUnauthorized' && seen.at(-2) === 'perhapsUnauthorized';
  const failures = seen.filter((retryClass) => !isTooLate(retryClass)).length;
  return backoffMs(failures - 1, reply) + (isRefusedAgain ? BETWEEN_REFUSALS_MS : 0);
}

/** Exponential with full jitter, on top of what the server asked for. */
export function backoffMs(attempt: number, reply: Reply | undefined): number {
  const asked = Math.min(Math.max(Number(reply?.headers['retry-after']) * SECOND || 0, 0), LONGEST_RETRY_AFTER_MS);
  return asked + Math.random() * Math.min(FIRST_BACKOFF_MS * 2 ** attempt, LONGEST_BACKOFF_MS);
}
