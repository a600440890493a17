import * as z from 'zod';
import { untilAborted } from '../../base/abort.ts';
import { SECOND } from '../../base/duration.ts';
import { Failure } from '../../base/errors.ts';
import { parseJson } from '../../base/json.ts';
import type { Relay, RelayLink } from '../../contract/relay-link.ts';
import { HANDSHAKE_TIMED_OUT, MOST_RELAYED_BYTES, RELAY_VERSION } from '../../contract/relay.ts';
import type { RelayReply, RelayRequest } from '../../contract/relay.ts';
import { SpareSockets } from '../allowance.ts';
import type { Allowance } from '../allowance.ts';
import type { TlsSettings } from '../endpoint.ts';
import { TooLarge } from './body.ts';
import type { Channel, Channels, Head, Message } from './channel.ts';

/** A write that has not left the relay this long after its last check is refused. A cold start fits in it. */
const WRITE_WINDOW_MS = 2 * SECOND;
/** After Lambda has throttled, one more request may be in flight for each so many replies. */
const REPLIES_TO_GROW = 50;

const STALLED_HINT =
  'The connection was made, so no security group is at fault. Check any firewall between the subnets of the relay and the cluster.';

const replySchema: z.ZodType<RelayReply> = z.discriminatedUnion('outcome', [
  z.object({
    outcome: z.literal('answered'),
    now: z.number(),
    status: z.int(),
    headers: z.record(z.string(), z.string()),
    body: z.string(),
    tookMs: z.number(),
  }),
  z.object({ outcome: z.literal(['tooLarge', 'late']), now: z.number() }),
  z.object({ outcome: z.literal('refused'), now: z.number(), message: z.string() }),
  z.object({
    outcome: z.literal('failed'),
    now: z.number(),
    wasSent: z.boolean(),
    code: z.string(),
    message: z.string(),
  }),
]);

/** A request got no answer from the server by way of the relay. */
export class RelayFault extends Error {
  /** `busy`, `late` and `refused` are about the relay. `network` has the code of what failed beyond it or before it. */
  readonly kind: 'busy' | 'late' | 'refused' | 'lost' | 'network';
  readonly failure: Failure;
  /** The server surely did not get it. */
  readonly isUndelivered: boolean;

  constructor(kind: RelayFault['kind'], failure: Failure, isUndelivered = kind !== 'lost') {
    super(failure.message);
    this.kind = kind;
    this.failure = failure;
    this.isUndelivered = isUndelivered;
  }
}

/** Sends each request as one invocation of a cluster's relay. */
export class RelayChannels implements Channels {
  readonly #relay: Relay;
  readonly #server: string;
  readonly #timeoutMs: number | undefined;
  readonly #sockets: SpareSockets;
  #link: Promise<RelayLink> | undefined;
  #inFlight = 0;
  /** How many requests Lambda seems to take beyond the first of each priority. */
  #mostShared = Infinity;
  /** The relay's clock less ours. A reply takes time to come, so this errs towards early deadlines. */
  #clockOffsetMs = 0;

  constructor(relay: Relay, server: string, extraSockets: Allowance, timeoutMs: number | undefined) {
    this.#relay = relay;
    this.#server = server;
    this.#timeoutMs = timeoutMs;
    this.#sockets = new SpareSockets(extraSockets);
  }

  get lacksSockets(): boolean {
    return this.#sockets.areLacking;
  }

  hasRoom(shared: number, mayConnect: boolean): boolean {
    return shared + 1 <= this.#mostShared && this.#sockets.hasRoom(shared, mayConnect);
  }

  async withChannel<T>(tls: TlsSettings, signal: AbortSignal, use: (channel: Channel) => Promise<T>): Promise<T> {
    const link = await untilAborted((this.#link ??= this.#relay.open()), signal);
    // A request that is given up takes its socket with it, so there is nothing to retire.
    return use({ send: (message) => this.#send(link, tls, message), retire: () => {} });
  }

  close(): void {
    this.#sockets.giveBack();
    this.#link?.then((link) => link.close()).catch(() => {});
  }

  async #send(link: RelayLink, { ca = '' }: TlsSettings, message: Message): Promise<Head> {
    const { method, path, headers, body, signal, onData } = message;
    const notAfter = method === 'GET' ? undefined : performance.now() + this.#clockOffsetMs + WRITE_WINDOW_MS;
    const route = { version: RELAY_VERSION, server: this.#server, ca, timeoutMs: this.#timeoutMs } as const;
    const reply = await this.#invoke(link, { ...route, method, path, headers, body, notAfter }, signal);
    if (reply.outcome !== 'answered') throw this.#errorOf(reply);
    onData(Buffer.from(reply.body, 'base64'), reply);
    signal.throwIfAborted();
    return reply;
  }

  async #invoke(link: RelayLink, request: RelayRequest, signal: AbortSignal): Promise<RelayReply> {
    this.#inFlight += 1;
    const invoked = await untilAborted(link.invoke(JSON.stringify(request), signal), signal).finally(
      () => (this.#inFlight -= 1),
    );
    if (invoked.fate === 'busy') this.#mostShared = Math.max(Math.min(this.#mostShared, this.#inFlight) - 1, 0);
    if (invoked.fate !== 'returned') throw new RelayFault(invoked.fate, invoked.failure);

    const reply = replySchema.safeParse(parseJson(invoked.payload)).data;
    if (!reply) {
      const hint = this.#relay.hints.redeploy;
      throw new RelayFault('refused', new Failure('the function does not answer as a relay does', { hint }), false);
    }
    this.#mostShared += 1 / REPLIES_TO_GROW;
    this.#clockOffsetMs = reply.now - performance.now();
    return reply;
  }

  #errorOf(reply: Exclude<RelayReply, { outcome: 'answered' }>): Error {
    const { hints } = this.#relay;
    const kind = 'unreachable';
    if (reply.outcome === 'refused')
      return new RelayFault(
        'refused',
        new Failure(`the relay refused: ${reply.message}`, { kind, hint: hints.redeploy }),
      );
    if (reply.outcome === 'failed') {
      const { wasSent, code, message } = reply;
      const words = `the relay ${wasSent ? 'got no answer from' : 'cannot connect to'} ${new URL(this.#server).host}`;
      const hint = wasSent ? undefined : { ETIMEDOUT: hints.blocked, [HANDSHAKE_TIMED_OUT]: STALLED_HINT }[code];
      const cause = Object.assign(new Error(message), { code });
      return new RelayFault('network', new Failure(`${words}: ${message}`, { cause, kind, hint }), !wasSent);
    }
    return reply.outcome === 'late'
      ? new RelayFault('late', new Failure('it reached the relay too late'))
      : new TooLarge(MOST_RELAYED_BYTES);
  }
}
