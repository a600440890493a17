import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { Failure } from '../../lib/base/errors.ts';
import { NetworkAllowance } from '../../lib/kube/allowance.ts';
import { KubeClient } from '../../lib/kube/client.ts';
import { PODS } from '../../lib/kube/objects/resources.ts';
import { watchBriefly } from '../../lib/kube/watch.ts';

/** A client whose invocations Lambda holds up for `waitMs`, and whose relay then gives this reply. */
function clientOf(reply: object, waitMs = 0) {
  const invoke = async () => {
    await sleep(waitMs);
    return { fate: 'returned', payload: JSON.stringify({ now: Date.now(), ...reply }) } as const;
  };
  const endpoint = {
    server: 'https://cluster.invalid',
    relay: { open: async () => ({ invoke, close: () => {} }), hints: { redeploy: 'redeploy', blocked: 'admit it' } },
    credentials: async () => ({ headers: {}, tls: { ca: 'ca' } }),
    hints: { unauthorized: async () => '', unreachable: '' },
  };
  const { signal } = new AbortController();
  return new KubeClient(endpoint, {
    concurrency: 1,
    requestTimeout: 'disabled',
    allowance: new NetworkAllowance(),
    signal,
  });
}

test.each([
  [5, undefined],
  [1000, { changes: [], resourceVersion: '5' }],
])('a watch that the server held for %i ms gives %j, however long Lambda took', async (tookMs, expected) => {
  const reply = { outcome: 'answered', status: 200, headers: { 'content-type': 'application/json' }, body: '', tookMs };
  expect(await watchBriefly(clientOf(reply, 950), PODS, { signal: undefined }, '5')).toEqual(expected);
});

test('a connection that gets no answer is put down to a security group', async () => {
  const reply = { outcome: 'failed', wasSent: false, code: 'ETIMEDOUT', message: 'no answer within 5s' };
  const failure = await clientOf(reply)
    .request({ path: '/version', expect: z.unknown() })
    .catch((error) => error);
  expect([failure instanceof Failure, failure.hint]).toEqual([true, 'admit it']);
});
