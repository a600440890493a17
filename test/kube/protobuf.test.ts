import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { NetworkAllowance } from '../../lib/kube/allowance.ts';
import { LiveReader } from '../../lib/kube/live-reader.ts';
import { objectSchema } from '../../lib/kube/objects/meta.ts';
import { JOBS, NAMESPACES, PODS, REVISIONS } from '../../lib/kube/objects/resources.ts';
import { lastWritten, writtenSchema } from '../../lib/kube/objects/written.ts';
import { decodeProtobuf } from '../../lib/kube/protobuf.ts';
import { Transport } from '../../lib/kube/transport.ts';
import { ACCEPT, pathOf, peekContinueToken } from '../../lib/kube/wire.ts';
import { cronJob, job, KEEP, namespace, ownerReference, revision, runningPod } from '../support/index.ts';
import { borrowControlPlane } from '../support/vitest/use.ts';
import { clientOf, endpointOf } from './clients.ts';

const plane = await borrowControlPlane({ knative: true });
const full = {
  labels: { ...KEEP, empty: '' },
  annotations: { note: 'größer, 大きい, 🧹', long: 'x'.repeat(70_000), empty: '' },
  finalizers: ['example.com/first', 'example.com/second'],
  deleted: '1h',
  writes: [
    { manager: 'helm', at: '3d', fields: ['metadata.labels'] },
    { manager: 'controller', at: '1d', fields: ['status'], subresource: 'status' },
  ],
  metadata: {
    generation: 2 ** 33,
    ownerReferences: [ownerReference(cronJob('shop/nightly')), ownerReference(job('shop/other'), false)],
  },
};
const KINDS = [
  { resource: PODS, build: runningPod },
  { resource: JOBS, build: job },
  { resource: REVISIONS, build: revision },
  { resource: NAMESPACES, build: namespace },
].map((kind) => ({ ...kind, namespace: kind.resource.isNamespaced ? 'shop' : undefined }));
await plane.seed(
  KINDS.flatMap(({ build, namespace: place }) => {
    const prefix = place ? `${place}/` : '';
    return [build(`${prefix}bare`), build(`${prefix}full`, full)];
  }),
);

const endpoint = endpointOf(plane, plane.tokens.admin);
const factsOf = (raw: unknown) => ({
  ...objectSchema.parse(raw).metadata,
  written: lastWritten(writtenSchema.parse(raw).metadata),
});

async function listInProtobuf(path: string) {
  const options = { proxyUrl: undefined, compress: true, timeoutMs: undefined };
  const transport = new Transport({ ...options, server: plane.url, allowance: new NetworkAllowance() });
  const { signal } = new AbortController();
  const exchange = { method: 'GET', path, accept: ACCEPT.list.brief, signal, maySend: () => true };
  const { body } = await transport.send(exchange, await endpoint.credentials()).finally(() => transport.close());
  return body;
}

test.for(KINDS)('a brief list of $resource.plural says what a whole one does', async ({ resource }) => {
  const reader = await LiveReader.connect(clientOf(endpoint));
  const whole = await reader.list(resource, {}, factsOf);
  expect(whole).toContainEqual(expect.objectContaining({ name: 'full', annotations: full.annotations }));
  expect(await reader.list(resource, { form: 'brief' }, factsOf)).toEqual(whole);
  expect(decodeProtobuf(await listInProtobuf(pathOf(resource)), 'brief').items.map(factsOf)).toEqual(whole);
});

test.for(KINDS)('a brief get of a $resource.kind says what a whole one does', async ({ resource, ...address }) => {
  const reader = await LiveReader.connect(clientOf(endpoint));
  const get = (name: string, form) => reader.get(resource, { namespace: address.namespace, name }, form);
  for (const name of ['bare', 'full']) {
    expect(factsOf(await get(name, 'brief'))).toEqual(factsOf(await get(name, 'whole')));
  }
  expect(await get('missing', 'brief')).toBeUndefined();
});

test("a refused brief get gives the server's reason", async () => {
  const reader = await LiveReader.connect(clientOf(endpointOf(plane, plane.tokens.alice)));
  await expect(reader.get(JOBS, { namespace: 'shop', name: 'bare' }, 'brief')).rejects.toThrow(
    /cannot get resource "jobs"/,
  );
});

test('a list that was cut short is refused, and not read as a shorter one', async () => {
  const body = await listInProtobuf(pathOf(JOBS));
  for (const length of [4, 60, body.length >> 1, body.length - 10]) {
    expect(() => decodeProtobuf(body.subarray(0, length), 'brief')).toThrow(/truncated/);
  }
});

test.for([undefined, 'gzip'])('the start of a page gives its whole token or none (encoding: %s)', async (encoding) => {
  const body = await listInProtobuf(`${pathOf(JOBS)}?limit=1`);
  const sent = encoding ? gzipSync(body) : body;
  const headers = { 'content-type': 'application/vnd.kubernetes.protobuf', 'content-encoding': encoding };
  const guesses = Array.from(sent, (_, length) =>
    peekContinueToken(sent.subarray(0, length), { status: 200, headers }),
  );
  expect([...new Set(guesses)]).toEqual([undefined, decodeProtobuf(body, 'stub').metadata.continue]);
});
