import { connect, createServer, type Socket } from 'node:net';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { duration } from '../../lib/base/values.ts';
import { NetworkAllowance, SOCKETS_PER_CLUSTER } from '../../lib/kube/allowance.ts';
import { TooSlow } from '../../lib/kube/client.ts';
import {
  createAuthority,
  listen,
  startConnectProxy,
  startFaultProxy,
  UNROUTABLE_DOMAIN,
  waitFor,
} from '../support/index.ts';
import type { Fault, ProxyOptions } from '../support/index.ts';
import { startSocksProxy } from '../support/proxy/socks-proxy.ts';
import { borrowControlPlane } from '../support/vitest/use.ts';
import { clientOf, endpointOf, stopping, VERSION } from './clients.ts';

const plane = await borrowControlPlane();
const endpoint = (server) => endpointOf(server, plane.tokens.admin);
const times = <T>(count: number, each: () => T) => Array.from({ length: count }, each);
const isWrite = ({ method }) => method === 'POST';

/** A write that changes nothing. */
const WRITE = {
  method: 'POST',
  path: '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
  body: {
    apiVersion: 'authorization.k8s.io/v1',
    kind: 'SelfSubjectAccessReview',
    spec: { nonResourceAttributes: { path: '/version', verb: 'get' } },
  },
  expect: z.object({ status: z.object({ allowed: z.literal(true) }) }),
} as const;

async function connected(offer: ProxyOptions, options = {}) {
  const proxy = stopping(await startFaultProxy(plane, offer));
  const client = clientOf(endpoint(proxy), options);
  await client.request(VERSION);
  return { proxy, client };
}

function countingGate(isOpen = () => true) {
  const gate = {
    sent: 0,
    refused: 0,
    open: async () => {},
    isOpen,
    onSent: () => gate.sent++,
    onRefused: () => gate.refused++,
  };
  return gate;
}

/** Holds every write at the proxy until `release` is called. */
function holdWrites(proxy) {
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  proxy.hook = (request) => (isWrite(request) ? released : undefined);
  return { release, arrived: () => proxy.requests.filter(isWrite).length };
}

describe.for([
  { httpVersion: '2.0', http2: true },
  { httpVersion: '1.1', http2: false },
])('over HTTP $httpVersion', ({ httpVersion, http2 }) => {
  test("a small cluster's parallel reads do not cost a handshake each", async () => {
    const { proxy, client } = await connected({ http2 });
    await Promise.all(times(12, () => client.request(VERSION)));
    expect(proxy.requests.map((request) => request.httpVersion)).toEqual(times(13, () => httpVersion));
    expect(proxy.stats.connections).toBeLessThanOrEqual(http2 ? 1 : 3);
  });

  test.for<Fault>([
    { reset: 'before' },
    { reset: 'after' },
    { reset: 'midBody' },
    { reset: 'before', wholeConnection: true },
    { reset: 'after', wholeConnection: true },
    { reset: 'midBody', wholeConnection: true },
    { reset: 'before', goAway: true },
  ])('a write that meets %j is tried again, and counts as perhaps acted on', async (fault) => {
    const { proxy, client } = await connected({ http2 });
    proxy.hook = () => (proxy.requests.length === 2 ? fault : undefined);
    const gate = countingGate();
    await client.request({ ...WRITE, gate });
    expect([gate.sent, gate.refused, proxy.requests.filter(isWrite).length]).toEqual([2, 0, 2]);
  });

  test('a server that sends us away after each request still answers it, once', async () => {
    const { proxy, client } = await connected({ http2 });
    proxy.hook = () => ({ goAway: true });
    const gate = countingGate();
    for (const request of times(4, () => ({ ...WRITE, gate }))) await client.request(request);
    expect([gate.sent, proxy.stats.connections]).toEqual([4, 4]);
  });

  test('a connection that dies in silence is replaced', async () => {
    const proxy = stopping(await startFaultProxy(plane, { http2 }));
    const links: Socket[] = [];
    const relay = createServer((near) => {
      const far = connect(proxy.port, '127.0.0.1');
      links.push(near);
      for (const socket of [near, far]) socket.on('error', () => {});
      near.pipe(far).pipe(near);
    });
    const { port } = stopping(await listen(relay));
    const client = clientOf(endpoint({ ...proxy, url: `https://127.0.0.1:${port}` }), {
      requestTimeout: duration.parse('3s'),
    });
    await client.request(VERSION);
    links[0]!.unpipe().resume();

    await client.request(VERSION);
    expect(links).toHaveLength(2);
    await waitFor('the dead connection to be closed', () => links[0]!.destroyed);
  });

  test('while writes hang and no socket is to spare, the Lease and a recheck get through', async () => {
    const allowance = new NetworkAllowance({ extraSockets: 0 });
    const { proxy, client } = await connected({ http2 }, { concurrency: 4, allowance });
    const held = holdWrites(proxy);
    const writes = Promise.all(times(30, () => client.request(WRITE)));
    await waitFor('the writes', () => held.arrived() === (http2 ? 4 : 1));

    await Promise.all([client.request({ ...VERSION, priority: 'lease' }), client.request(VERSION)]);
    expect(held.arrived()).toBe(http2 ? 4 : 1);
    held.release();
    await writes;
    expect(proxy.stats.peakConnections).toBeLessThanOrEqual(SOCKETS_PER_CLUSTER);
  });

  test('a write whose gate closed while it waited for its turn never leaves', async () => {
    const { proxy, client } = await connected({ http2 }, { concurrency: 1 });
    const held = holdWrites(proxy);
    const first = client.request(WRITE);
    const gate = countingGate(() => proxy.requests.every(({ status }) => status !== 201));
    const second = client.request({ ...WRITE, gate }).catch((error) => error);
    await waitFor('the first write', () => held.arrived() === 1);
    held.release();
    await first;
    expect([await second, gate.sent, held.arrived()]).toEqual([expect.any(TooSlow), 0, 1]);
  });

  test('a write whose facts went stale in the queue keeps its place, and so needs only the next turn', async () => {
    const { proxy, client } = await connected({ http2 }, { concurrency: 1 });
    // Its facts last for one other write, and there are always three more that wait.
    let confirmedAt = 0;
    const written = () => proxy.requests.filter(isWrite).length;
    const gate = countingGate(() => written() - confirmedAt <= 1);
    gate.open = async () => void (confirmedAt = written());
    let isOver = false;
    const others = times(3, async () => {
      // oxlint-disable-next-line no-unmodified-loop-condition -- the write below ends it
      while (!isOver) await client.request(WRITE);
    });
    const outcome = await client.request({ ...WRITE, gate }).then(() => 'sent', String);
    isOver = true;
    await Promise.all(others);
    expect([outcome, gate.sent]).toEqual(['sent', 1]);
  });

  test.for(['http', 'https', 'socks5'])('a %s proxy carries it, to a name or to an address', async (scheme) => {
    const front = stopping(await startFaultProxy(plane, { http2 }));
    const name = `api.${UNROUTABLE_DOMAIN}`;
    const authority = await createAuthority('proxy');
    const hosts = { [name]: front.port };
    const certificate = scheme === 'https' ? await authority.issueServer() : undefined;
    const proxy = stopping(
      await (scheme === 'socks5' ? startSocksProxy(hosts) : startConnectProxy(hosts, certificate)),
    );
    const proxyUrl = proxy.url.replace('//', '//me:p%40ss@');

    for (const url of [`https://${name}`, front.url]) {
      await clientOf(endpoint({ url, ca: front.ca + authority.cert }), { proxyUrl }).request(WRITE);
    }
    expect(front.requests.map((request) => request.httpVersion)).toEqual([httpVersion, httpVersion]);
    const login =
      scheme === 'socks5' ? { login: 'me:p@ss' } : { headers: { 'proxy-authorization': `Basic ${btoa('me:p@ss')}` } };
    expect(proxy.tunnels).toMatchObject([
      { target: `${name}:443`, ...login },
      { target: `127.0.0.1:${front.port}`, ...login },
    ]);
  });
});

test('clusters share the extra HTTP/1.1 sockets, and one that ends gives its part to the next', async () => {
  const allowance = new NetworkAllowance({ extraSockets: 2 });
  const busy = async () => {
    const { proxy, client } = await connected({ http2: false }, { allowance });
    const held = holdWrites(proxy);
    const stop = new AbortController();
    void Promise.allSettled(times(8, () => client.request({ ...WRITE, signal: stop.signal })));
    return { ...held, end: () => (stop.abort(), client.close()) };
  };
  const first = await busy();
  await waitFor('both extra sockets', () => first.arrived() === 3);
  const second = await busy();
  await waitFor("the second cluster's own socket", () => second.arrived() > 0);
  expect([first.arrived(), second.arrived()]).toEqual([3, 1]);

  first.end();
  await waitFor('the sockets to change hands', () => second.arrived() === 3);
  second.end();
});

test('a write that is too slow for lack of sockets waits for some, and fails only if it is too slow with them', async () => {
  const allowance = new NetworkAllowance({ extraSockets: 8 });
  const { client } = await connected({ http2: false }, { allowance });
  allowance.extraSockets.take(8);
  const [starved, slow] = [countingGate(), countingGate()];
  let refusals = 0;
  starved.open = async () => {
    if (!allowance.extraSockets.isSpent) return;
    refusals += 1;
    throw new TooSlow();
  };
  slow.open = () => Promise.reject(new TooSlow());
  const writes = [starved, slow].map((gate) =>
    client.request({ ...WRITE, gate }).then(
      () => 'sent',
      (error) => error,
    ),
  );
  await waitFor('the first refusal', () => refusals === 1);
  allowance.extraSockets.giveBack(8);
  expect(await Promise.all(writes)).toEqual(['sent', expect.any(TooSlow)]);
});

test.for([
  [5, '2.0'],
  [1, '1.1'],
] as const)('where HTTP/2 allows %i streams, the Lease still gets through, over %s', async ([streamLimit, version]) => {
  const { proxy, client } = await connected({ streamLimit });
  const held = holdWrites(proxy);
  const gate = countingGate();
  const writes = Promise.all(times(10, () => client.request({ ...WRITE, gate })));
  await waitFor('the writes', () => held.arrived() >= 3 && held.arrived() === gate.sent);
  await client.request({ ...VERSION, priority: 'lease' });
  held.release();
  await writes;
  expect(proxy.requests.at(-1)?.httpVersion).toBe(version);
});

test('connections that we were sent away from do not pile up behind requests that hang', async () => {
  const { proxy, client } = await connected({});
  proxy.hook = () => ({ goAway: true, hang: true });
  let sent = 0;
  await waitFor('new connections', () => {
    // One at a time, or on a slow machine they would use up the client's slots before it connects again.
    if (proxy.requests.length >= sent) {
      sent += 1;
      void client.request(WRITE).catch(() => {});
    }
    return proxy.stats.connections >= 2 * SOCKETS_PER_CLUSTER;
  });
  // The server may see the new connection before the end of the old one.
  expect(proxy.stats.peakConnections).toBeLessThanOrEqual(SOCKETS_PER_CLUSTER + 1);
});

test('a proxy that refuses is named, without its password', async () => {
  const proxy = stopping(await startConnectProxy());
  const server = { url: `https://api.${UNROUTABLE_DOMAIN}`, ca: plane.ca };
  const client = clientOf(endpoint(server), { proxyUrl: proxy.url.replace('//', '//me:hunter2@') });
  await expect(client.request(VERSION)).rejects.toMatchObject({
    kind: 'unreachable',
    message: `cannot reach api.${UNROUTABLE_DOMAIN}: the proxy ${new URL(proxy.url).host} opened no tunnel: 403 Forbidden`,
    hint: expect.stringContaining("the proxy's user"),
  });
});

test("through a proxy too, a certificate for another name than the server's is refused", async () => {
  const proxy = stopping(await startConnectProxy({ 'other.invalid': Number(new URL(plane.url).port) }));
  const client = clientOf(endpoint({ url: 'https://other.invalid', ca: plane.ca }), { proxyUrl: proxy.url });
  await expect(client.request(VERSION)).rejects.toThrow(/does not match certificate's altnames/);
});
