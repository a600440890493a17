import type { ClientRequest, IncomingMessage } from 'node:http';
import https from 'node:https';
import { HANDSHAKE_TIMED_OUT, MOST_RELAYED_BYTES, RELAY_VERSION } from '../contract/relay.ts';
import type { RelayOutcome, RelayReply, RelayRequest } from '../contract/relay.ts';

// The relay passes one request to one API server. Its code goes into a template, for people to read, so it uses no library.
// It logs nothing and never throws, since Lambda would log the error.

const METHODS = new Set(['GET', 'POST', 'PUT', 'PATCH', 'DELETE']);
const REQUEST_HEADERS = ['accept', 'accept-encoding', 'authorization', 'content-type', 'user-agent'];
const REPLY_HEADERS = ['content-encoding', 'content-type', 'date', 'retry-after'];

const LONGEST_CONNECT_MS = 5000;
/** The API server gives up after a minute itself. */
const LONGEST_REQUEST_MS = 65_000;
/** A socket that Lambda froze for longer may be dead. */
const LONGEST_IDLE_MS = 10_000;

/** It shares a socket only between requests that name the same certificate authority. */
const agent = new https.Agent({ keepAlive: true });
let lastUsedAt = 0;

/** `server` is the only place that a request can go. */
export async function relay(event: unknown, server: string | undefined): Promise<RelayReply> {
  if (Date.now() - lastUsedAt > LONGEST_IDLE_MS)
    for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
  const request = parse(event, server);
  const outcome: RelayOutcome =
    typeof request === 'string' ? { outcome: 'refused', message: request } : await forward(request);
  lastUsedAt = Date.now();
  return { ...outcome, now: lastUsedAt };
}

/** Gives the request, or why it is refused. */
function parse(event: unknown, ownServer: string | undefined): RelayRequest | string {
  const { version, server, ca, method, path, headers, body, timeoutMs, notAfter } = fieldsOf(event);
  if (!ownServer?.startsWith('https://') || !URL.canParse(ownServer))
    return 'its KUBESWEEP_RELAY_SERVER is not an https:// URL';
  if (version !== RELAY_VERSION) return `it takes only requests of version ${RELAY_VERSION}`;
  if (typeof server !== 'string' || !URL.canParse(server) || new URL(server).origin !== new URL(ownServer).origin)
    return `it was deployed for ${ownServer}, and the request is for another server`;
  if (typeof ca !== 'string' || ca === '') return 'the request names no certificate authority';
  if (typeof method !== 'string' || !METHODS.has(method)) return 'the method is not one of the Kubernetes API';
  if (typeof path !== 'string' || !/^\/(?![/\\])[!-~]*$/.test(path)) return 'the path is not a plain path';
  if (method !== 'GET' && typeof notAfter !== 'number') return 'a write must have a deadline';
  if (body !== undefined && typeof body !== 'string') return 'the body is not text';
  const own = pick(fieldsOf(headers), REQUEST_HEADERS);
  if (Object.values(own).some((value) => /[^ -~]/.test(value))) return 'a header is not plain text';
  return {
    version,
    server: ownServer,
    ca,
    method,
    path,
    headers: own,
    body,
    timeoutMs: typeof timeoutMs === 'number' ? timeoutMs : undefined,
    notAfter: typeof notAfter === 'number' ? notAfter : undefined,
  };
}

function forward(request: RelayRequest): Promise<RelayOutcome> {
  const { server, ca, method, path, headers, body, timeoutMs = Infinity, notAfter = Infinity } = request;
  return new Promise((resolve) => {
    let sentAt: number | undefined;
    let timer: NodeJS.Timeout | undefined;
    const length = body === undefined ? {} : { 'content-length': Buffer.byteLength(body) };
    const options = { agent, ca, rejectUnauthorized: true, method, path };
    const outgoing = https.request(server, { ...options, headers: { ...pick(headers, REQUEST_HEADERS), ...length } });
    const end = (outcome: RelayOutcome): void => {
      clearTimeout(timer);
      resolve(outcome);
      if (outcome.outcome !== 'answered') outgoing.destroy();
    };
    const fail = ({ code = '', message }: { code?: string | undefined; message: string }): void =>
      end({ outcome: 'failed', wasSent: sentAt !== undefined, code, message: message || code });
    const allow = (ms: number, code = 'ETIMEDOUT', what = 'no answer'): void => {
      clearTimeout(timer);
      timer = setTimeout(() => fail({ code, message: `${what} within ${ms / 1000}s` }), ms);
    };

    allow(LONGEST_CONNECT_MS);
    outgoing.on('error', fail).on('response', (reply) => read(reply.on('error', fail), sentAt ?? Infinity, end));
    const onDialled = (): void => allow(LONGEST_CONNECT_MS, HANDSHAKE_TIMED_OUT, 'the TLS handshake got no answer');
    whenConnected(outgoing, onDialled, () => {
      // The last look at the clock is in the same tick as the write.
      if (Date.now() > notAfter) return end({ outcome: 'late' });
      sentAt = performance.now();
      allow(Math.min(timeoutMs, LONGEST_REQUEST_MS));
      return void outgoing.end(body);
    });
  });
}

function whenConnected(outgoing: ClientRequest, onDialled: () => void, then: () => void): void {
  outgoing.once('socket', (socket) =>
    outgoing.reusedSocket ? then() : socket.once('connect', onDialled).once('secureConnect', then),
  );
}

/** A redirect is an answer like any other, and is not followed. */
function read(reply: IncomingMessage, sentAt: number, end: (outcome: RelayOutcome) => void): void {
  const chunks: Buffer[] = [];
  let size = 0;
  reply.on('data', (chunk: Buffer) => {
    size += chunk.length;
    if (size > MOST_RELAYED_BYTES) end({ outcome: 'tooLarge' });
    else chunks.push(chunk);
  });
  reply.on('end', () => {
    const [headers, body] = [pick(reply.headers, REPLY_HEADERS), Buffer.concat(chunks).toString('base64')];
    end({
      outcome: 'answered',
      status: reply.statusCode ?? 0,
      headers,
      body,
      tookMs: Math.max(performance.now() - sentAt, 0),
    });
  });
}

function fieldsOf(value: unknown): Record<string, unknown> {
  return typeof value === 'object' ? { ...value } : {};
}

function pick(headers: Record<string, unknown>, names: readonly string[]): Record<string, string> {
  return Object.fromEntries(
    names.flatMap((name) => (typeof headers[name] === 'string' ? [[name, headers[name]]] : [])),
  );
}
