import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { Agent, request as send } from 'node:https';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Endpoint } from '../kube/api.ts';
import { listen, LOOPBACK, readAll } from '../net.ts';
import { createAuthority } from '../pki.ts';
import type { Fault, JsonBody, Reply } from './faults.ts';
import { createFront, type Visit } from './front.ts';

export interface ProxiedRequest {
  method: string;
  /** Path and query. */
  url: string;
  path: string;
  query: URLSearchParams;
  headers: IncomingHttpHeaders;
  body: string;
  httpVersion: string;
  /** Arrival, in milliseconds since the epoch. */
  time: number;
  /** What the client was told, once it was. */
  status?: number;
}

export type Hook = (request: ProxiedRequest) => Fault | void | Promise<Fault | void>;

export interface ProxyOptions {
  hook?: Hook;
  /** Whether new connections are offered HTTP/2, as an API server's are. Default: yes. */
  http2?: boolean;
  /** How many requests one HTTP/2 connection may carry at a time. Read only at the start. */
  streamLimit?: number;
  /** Added to every request. */
  latencyMs?: number;
  /** Added to the first request of each connection, in place of a distant server's handshakes. */
  handshakeMs?: number;
  /** Runs before the hook. A `reply` refuses the request; `headers` replace the client's. */
  gate?: (request: ProxiedRequest) => Pick<Fault, 'reply' | 'headers'>;
}

export interface FaultProxy extends Endpoint, ProxyOptions {
  port: number;
  requests: ProxiedRequest[];
  /** `bytes` counts response bodies as they were sent. */
  stats: { connections: number; peakConnections: number; peakInFlight: number; bytes: number };
  /** Forgets the hook, the requests and the counts. */
  reset: () => void;
  stop: () => Promise<void>;
}

// Proxies share one certificate, and one pool for each server, so that hundreds of them are cheap.
let identity: Promise<{ ca: string; cert: string; key: string }> | undefined;
const pool = new Agent({ keepAlive: true, timeout: 30_000 });

async function createIdentity() {
  const authority = await createAuthority('fault proxy');
  const { cert, key } = await authority.issueServer();
  return { ca: authority.cert, cert, key };
}

const PER_HOP = new Set(['host', 'connection', 'keep-alive', 'transfer-encoding']);

function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(
    Object.entries(headers).filter(
      ([name, value]) => value !== undefined && !PER_HOP.has(name) && !name.startsWith(':'),
    ),
  );
}

function forward(upstream: Endpoint, request: ProxiedRequest, body: Buffer, fault: Fault): Promise<IncomingMessage> {
  const headers = endToEnd({ ...request.headers, ...fault.headers, 'content-length': String(body.length) });
  if (fault.json) {
    delete headers['accept-encoding'];
    headers.accept = (headers.accept ?? 'application/json').replaceAll('vnd.kubernetes.protobuf', 'json');
  }
  const url = fault.url ?? request.url;
  const path = fault.pageSize ? url.replace(/limit=\d+/, `limit=${fault.pageSize}`) : url;
  const options = { method: request.method, path, headers, ca: upstream.ca, agent: pool };
  return new Promise((resolve, reject) => send(upstream.url, options, resolve).on('error', reject).end(body));
}

function bytesOf({ body = '' }: Reply): Buffer {
  return Buffer.isBuffer(body) ? body : Buffer.from(typeof body === 'string' ? body : JSON.stringify(body));
}

/** An HTTPS reverse proxy on loopback, in either version of HTTP. With no fault, bodies pass byte for byte. */
export async function startFaultProxy(upstream: Endpoint, options: ProxyOptions = {}): Promise<FaultProxy> {
  const { ca, cert, key } = await (identity ??= createIdentity());
  let inFlight = 0;
  let connections = 0;

  async function decide(request: ProxiedRequest): Promise<Fault> {
    const admission = proxy.gate?.(request);
    if (admission?.reply) return admission;
    const fault = (await proxy.hook?.(request)) ?? {};
    return { ...fault, headers: { ...admission?.headers, ...fault.headers } };
  }

  async function serve(visit: Visit): Promise<void> {
    const { incoming, response } = visit;
    const { method = 'GET', url = '/', headers, httpVersion } = incoming;
    const time = Date.now();
    const body = await readAll(incoming).catch(() => undefined);
    if (!body) return visit.reset();
    const { pathname: path, searchParams: query } = new URL(url, proxy.url);
    const request: ProxiedRequest = { method, url, path, query, headers, body: body.toString(), httpVersion, time };
    proxy.requests.push(request);

    const fault = await decide(request);
    const delay = (fault.delayMs ?? 0) + (proxy.latencyMs ?? 0) + (visit.isFirst ? (proxy.handshakeMs ?? 0) : 0);
    if (delay > 0) await sleep(delay);
    if (fault.goAway) visit.goAway();
    if (fault.hang) return undefined;
    const cut = () => (fault.wholeConnection ? visit.resetConnection() : visit.reset());
    const cutHalfWay = async () => {
      await fault.halfWay?.();
      setImmediate(cut);
    };
    if (fault.reset === 'before') return fault.wholeConnection ? cut() : visit.refuse();

    const begin = (status: number, given: IncomingHttpHeaders) => {
      request.status = status;
      response.writeHead(status, endToEnd({ ...given, ...fault.responseHeaders }));
    };
    const answer = (status: number, given: IncomingHttpHeaders, bytes: Buffer) => {
      begin(status, { ...given, 'content-length': String(bytes.length) });
      const sent = fault.reset === 'midBody' ? bytes.subarray(0, bytes.length >> 1) : bytes;
      proxy.stats.bytes += sent.length;
      if (fault.reset === 'midBody') response.write(sent, () => void cutHalfWay());
      else response.end(sent);
    };
    if (fault.reply) {
      const { status, headers: given } = fault.reply;
      return answer(status, { 'content-type': 'application/json', ...given }, bytesOf(fault.reply));
    }

    const reply = await forward(upstream, request, body, fault).catch(() => undefined);
    if (!reply) return cut();
    const status = reply.statusCode ?? 502;
    if (!fault.reset && !fault.after && !fault.json) {
      begin(status, reply.headers);
      reply.on('data', (chunk: Buffer) => (proxy.stats.bytes += chunk.length));
      return pipeline(reply, response).catch(visit.reset);
    }

    const bytes = await readAll(reply).catch(() => undefined);
    if (!bytes) return cut();
    await fault.after?.();
    if (fault.reset === 'after') return cut();
    if (!fault.json) return answer(status, reply.headers, bytes);
    const parsed = JSON.parse(bytes.toString()) as JsonBody;
    return answer(status, reply.headers, Buffer.from(JSON.stringify((await fault.json(parsed)) ?? parsed)));
  }

  const offer = { cert, key, streamLimit: options.streamLimit, http2: () => proxy.http2 ?? true };
  const server = createFront(offer, (visit) => {
    proxy.stats.peakInFlight = Math.max(proxy.stats.peakInFlight, ++inFlight);
    visit.response.once('close', () => inFlight--);
    // A hook that throws is a broken test, not a fault: leave the rejection unhandled so that the run fails.
    void serve(visit);
  });
  server.on('connection', (socket) => {
    proxy.stats.connections++;
    proxy.stats.peakConnections = Math.max(proxy.stats.peakConnections, ++connections);
    socket.once('close', () => connections--);
  });

  const { port, stop } = await listen(server);
  const blank = () => ({
    hook: undefined,
    requests: [],
    stats: { connections: 0, peakConnections: 0, peakInFlight: 0, bytes: 0 },
  });
  const proxy: FaultProxy = {
    ...blank(),
    ...options,
    url: `https://${LOOPBACK}:${port}`,
    ca,
    port,
    reset: () => void Object.assign(proxy, blank()),
    stop,
  };
  return proxy;
}
