import pLimit from 'p-limit';
import { expect, onTestFinished, test } from 'vitest';
import { parseJson } from '../../lib/base/json.ts';
import { NetworkAllowance } from '../../lib/kube/allowance.ts';
import { Transport } from '../../lib/kube/transport.ts';
import { JSON_TYPE } from '../../lib/kube/wire.ts';
import { borrowControlPlane } from '../support/vitest/use.ts';
import { endpointOf } from './clients.ts';
import { WHO_AM_I } from './sign-in.ts';

const plane = await borrowControlPlane();

// It takes a server in another process, and no retries: they would hide a lost chunk.
test('every reply is whole where it arrives while another request is being written', async () => {
  const options = { proxyUrl: undefined, compress: true, timeoutMs: undefined, allowance: new NetworkAllowance() };
  const transport = new Transport({ ...options, server: plane.url });
  onTestFinished(() => transport.close());
  const credentials = await endpointOf(plane, plane.tokens.admin).credentials();
  const exchange = { method: 'POST', path: WHO_AM_I, accept: JSON_TYPE, body: { type: JSON_TYPE, text: '{}' } };

  const kinds = await pLimit(16).map(Array.from({ length: 5000 }), async () => {
    const { signal } = new AbortController();
    const { body } = await transport.send({ ...exchange, signal, maySend: () => true }, credentials);
    return parseJson(body.toString())?.kind;
  });

  expect(new Set(kinds)).toEqual(new Set(['SelfSubjectReview']));
});
