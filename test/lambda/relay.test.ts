import { createServer } from 'node:net';
import { gunzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startSlowLink } from '../apply/slow-link.ts';
import { LocalFunction } from '../support/aws/lambda.ts';
import { builtFile, createAuthority, listen, runningPod } from '../support/index.ts';
import { useControlPlane, useFaultProxy } from '../support/vitest/use.ts';

const plane = await useControlPlane();
const front = await useFaultProxy(plane);
const other = await useFaultProxy(plane);
const authorization = `Bearer ${plane.tokens.admin}`;

function relayTo(server = front.url) {
  const relay = new LocalFunction(builtFile('relay'), { KUBESWEEP_RELAY_SERVER: server });
  onTestFinished(() => relay.stop());
  const send = async (event: unknown) => JSON.parse((await relay.invoke(JSON.stringify(event))).payload);
  const request = { version: 1, server, ca: front.ca, method: 'GET', path: '/version', headers: { authorization } };
  return { relay, send, ask: (more: object = {}) => send({ ...request, ...more }) };
}

test('passes a packed reply on as it is, with its Date', async () => {
  await plane.seed([runningPod('shop/big', { annotations: { filler: 'x'.repeat(200_000) } })]);
  const headers = { authorization, 'accept-encoding': 'gzip' };
  const reply = await relayTo().ask({ path: '/api/v1/pods', headers });
  expect(reply).toMatchObject({ status: 200, headers: { 'content-encoding': 'gzip', date: expect.any(String) } });
  expect(JSON.parse(String(gunzipSync(Buffer.from(reply.body, 'base64')))).items).toMatchObject([
    { metadata: { name: 'big' } },
  ]);
});

describe('goes to no other server', () => {
  test.for([
    ['another server', { server: other.url }],
    ['a whole URL as the path', { path: `${other.url}/version` }],
    ['a path that starts with a host', { path: `//127.0.0.1:${other.port}/version` }],
    ['a path that would make ours a user name', { path: `@127.0.0.1:${other.port}/version` }],
    ['a path with a second request in it', { path: '/version HTTP/1.1\r\nHost: other\r\n\r\nGET /' }],
    ['a header with a second one in it', { headers: { authorization: `${authorization}\r\nHost: other` } }],
    ['a tunnel', { method: 'CONNECT', notAfter: Date.now() + 3_600_000 }],
    ['no certificate authority', { ca: '' }],
    ['a later version', { version: 2 }],
  ] as const)('and refuses %s', async ([, more]) => {
    const { ask, relay } = relayTo();
    const reply = await ask(more);
    expect([reply.outcome, front.requests, other.requests]).toEqual(['refused', [], []]);
    expect(JSON.stringify(reply) + relay.log).not.toContain(plane.tokens.admin);
  });

  test('for a Host header, nor passes on one that it does not know', async () => {
    const headers = { authorization, host: `127.0.0.1:${other.port}`, 'impersonate-user': 'alice' };
    expect(await relayTo().ask({ headers, hostname: '127.0.0.1', port: other.port })).toMatchObject({ status: 200 });
    expect([front.requests[0]!.headers, other.requests]).toEqual([
      { authorization, host: `127.0.0.1:${front.port}`, connection: 'keep-alive' },
      [],
    ]);
  });

  test('for a redirect', async () => {
    front.hook = () => ({ reply: { status: 307, headers: { location: `${other.url}/version` } } });
    const reply = await relayTo().ask();
    expect([reply.status, reply.headers.location, other.requests]).toEqual([307, undefined, []]);
  });

  test.for([null, 'text', [], {}])('for the event %j', async (event) => {
    expect(await relayTo().send(event)).toMatchObject({ outcome: 'refused' });
  });
});

test("trusts only the caller's certificate authority, even with a connection open", async () => {
  const { ask } = relayTo();
  const { cert: stranger } = await createAuthority('stranger');
  expect(await ask()).toMatchObject({ status: 200 });
  expect(await ask({ ca: stranger })).toMatchObject({ outcome: 'failed', wasSent: false });
  expect(await ask({ ca: stranger + front.ca })).toMatchObject({ status: 200 });
  expect(front.requests).toHaveLength(2);
});

describe('a write', () => {
  const write = { method: 'DELETE', path: '/api/v1/namespaces/shop/pods/web' };

  test('is refused without a deadline, and after it', async () => {
    await plane.seed([runningPod('shop/web')]);
    const { ask } = relayTo();
    expect(await ask(write)).toMatchObject({ outcome: 'refused' });
    expect(await ask({ ...write, notAfter: Date.now() - 1 })).toMatchObject({ outcome: 'late' });
    expect(front.requests).toEqual([]);
  });

  test('is refused where its deadline passes during the handshake', async () => {
    const link = await startSlowLink(front.port);
    onTestFinished(link.stop);
    const { ask, send } = relayTo(link.url);
    await send({});
    link.delayMs = 800;
    expect(await ask({ ...write, notAfter: Date.now() + 400 })).toMatchObject({ outcome: 'late' });
    expect(front.requests).toEqual([]);
  });
});

test('gives up a server that never answers its handshake, and says that nothing was sent', async () => {
  const silent = await listen(createServer(() => {}));
  onTestFinished(silent.stop);
  expect(await relayTo(`https://127.0.0.1:${silent.port}`).ask()).toMatchObject({
    code: 'EHANDSHAKETIMEDOUT',
    wasSent: false,
  });
});
