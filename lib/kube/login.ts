import { FINISHED, untilAborted } from '../base/abort.ts';
import { MINUTE } from '../base/duration.ts';
import type { Credentials, Endpoint } from './endpoint.ts';

/** Far below the 15 minutes of an EKS token, and the 5 that the SDK leaves on the credentials that sign it. */
const MAX_AGE_MS = MINUTE;

/** The credentials that one client's requests share, asked for again when they are old, expired or refused. */
export class Login {
  readonly #endpoint: Endpoint;
  readonly #closing = new AbortController();
  #asking: Promise<Credentials> | undefined;
  #current: { value: Credentials; askedAt: number } | undefined;
  #refused: Credentials | undefined;

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
  }

  /** Callers share one attempt, however long a person takes over a prompt. One that fails is not repeated. */
  async credentials(signal: AbortSignal): Promise<Credentials> {
    if (this.#isStale()) this.#forget();
    return this.#current?.value ?? untilAborted((this.#asking ??= this.#ask()), signal);
  }

  onRefused(credentials: Credentials): void {
    if (credentials !== this.#current?.value) return;
    this.#refused = credentials;
    this.#forget();
  }

  close(): void {
    this.#closing.abort(FINISHED);
  }

  async #ask(): Promise<Credentials> {
    const askedAt = Date.now();
    const signIn = { signal: this.#closing.signal, refused: this.#refused };
    this.#refused = undefined;
    const value = await this.#endpoint.credentials(signIn);
    this.#current = { value, askedAt };
    return value;
  }

  /** By the wall clock, which a token's life follows even while this process is suspended. */
  #isStale(): boolean {
    if (!this.#current) return false;
    const { value, askedAt } = this.#current;
    return Math.abs(Date.now() - askedAt) > MAX_AGE_MS || Date.now() >= (value.expiresAt ?? Infinity);
  }

  #forget(): void {
    this.#current = undefined;
    this.#asking = undefined;
  }
}
