import { expect, test } from 'vitest';
import { NetworkAllowance } from '../../lib/kube/allowance.ts';
import { PODS } from '../../lib/kube/objects/resources.ts';
import { PageSize } from '../../lib/kube/page-size.ts';
import { listPages } from '../../lib/kube/paging.ts';
import { evictedPod, faults, startFaultProxy, waitFor } from '../support/index.ts';
import { borrowControlPlane } from '../support/vitest/use.ts';
import { clientOf, endpointOf, stopping } from './clients.ts';

const plane = await borrowControlPlane();
const names = Array.from({ length: 30 }, (_, at) => `p${String(at).padStart(2, '0')}`);
const bigPod = (name: string) => {
  const pod = evictedPod(`big/${name}`);
  return { ...pod, status: { ...pod.status, message: 'x'.repeat(550_000) } };
};
await plane.seed(names.map(bigPod));

async function list({ http2 = true, disableCompression = false, allowance = new NetworkAllowance(), hook }) {
  const proxy = stopping(await startFaultProxy(plane, { http2, hook }));
  const client = clientOf({ ...endpointOf(proxy, plane.tokens.admin), disableCompression }, { allowance });
  const found = await listPages(client, PODS, { namespace: 'big', signal: undefined }, (pod) => pod.metadata.name);
  return { found, limits: proxy.requests.map(({ query }) => Number(query.get('limit'))) };
}

test.for([
  { http2: true, disableCompression: false },
  { http2: true, disableCompression: true },
  { http2: false, disableCompression: true },
])('an oversized page is given up, and the list read in smaller ones (%j)', async (how) => {
  expect(await list(how)).toEqual({ found: names, limits: [250, 31, 3, 3, 3, 3, 3, 3, 3, 3, 3, 6] });
});

test('with the allowance of page bytes spent, a list goes on in small pages and gives back what it took', async () => {
  const allowance = new NetworkAllowance({ pageBytes: 1 });
  const { found, limits } = await list({ disableCompression: true, allowance });
  expect([found, limits.slice(0, 4), allowance.pageBytes.isSpent]).toEqual([names, [250, 31, 3, 1], false]);
  expect(limits.length).toBeLessThan(1.5 * names.length);
});

test('pages of several sizes are of one snapshot', async () => {
  const hook = async ({ query }) => {
    if (query.has('continue')) await plane.seed([evictedPod('big/zz')]);
  };
  expect((await list({ hook })).found).toEqual(names);
});

test('a page of stubs is asked for before the one before it is done with, and one that has expired starts the list over', async () => {
  let pages = 0;
  const hook = () => (++pages === 3 ? faults.expired() : { pageSize: 7 });
  const proxy = stopping(await startFaultProxy(plane, { hook }));
  const client = clientOf(endpointOf(proxy, plane.tokens.admin));
  const onPage = () => waitFor('the second page', () => pages > 1);
  const options = {
    namespace: 'big',
    form: 'stub',
    fieldSelector: 'metadata.name!=zz',
    onPage,
    signal: undefined,
  } as const;
  expect(await listPages(client, PODS, options, (pod) => pod.metadata.name)).toEqual(names);
  expect([pages, client.pagesAhead.left]).toEqual([8, 2]);
});

test.for([true, false])(
  'the next page is asked for at the first bytes, and dropped if their reply fails (HTTP/2: %s)',
  async (http2) => {
    const namespace = `cut-${http2}`;
    await plane.seed(['a', 'b', 'd'].map((name) => evictedPod(`${namespace}/${name}`)));
    const proxy = stopping(await startFaultProxy(plane, { http2 }));
    const halfWay = async () => {
      await waitFor('the request for the second page', () => proxy.requests.length > 1);
      await plane.seed([evictedPod(`${namespace}/c`)]);
    };
    proxy.hook = () => ({ pageSize: 2, ...(proxy.requests.length === 1 && { reset: 'midBody', halfWay }) });
    const client = clientOf(endpointOf(proxy, plane.tokens.admin));

    const found = await listPages(
      client,
      PODS,
      { namespace, form: 'stub', signal: undefined },
      (pod) => pod.metadata.name,
    );

    // The page that was asked for too soon is of the older snapshot, which lacks `c`.
    expect(found).toEqual(['a', 'b', 'c', 'd']);
    const tokens = proxy.requests.flatMap(({ query }) => query.get('continue') ?? []);
    expect([proxy.requests.length, new Set(tokens).size, client.pagesAhead.left]).toEqual([4, 2, 2]);
  },
);

test('the page after an oversized one is cancelled, and so is the page after one that cannot be taken', async () => {
  const wide = names.slice(0, 26).map((name) => `wide/${name}`);
  const annotations = { note: 'x'.repeat(20_000) };
  await plane.seed(wide.map((id) => evictedPod(id, { annotations })));
  // Whatever follows the first page of 20 never comes, so only a cancel gives its allowance back.
  const hook = ({ query }) =>
    query.get('limit') === '1000' ? { pageSize: 20, hang: query.has('continue') } : { pageSize: 5 };
  const proxy = stopping(await startFaultProxy(plane, { hook }));
  const options = { namespace: 'wide', form: 'stub', signal: undefined } as const;

  const allowance = new NetworkAllowance({ pageBytes: 1 });
  const cramped = clientOf({ ...endpointOf(proxy, plane.tokens.admin), disableCompression: true }, { allowance });
  const found = await listPages(cramped, PODS, options, (pod) => `wide/${pod.metadata.name}`);
  expect([found, cramped.pagesAhead.left]).toEqual([wide, 2]);

  const client = clientOf(endpointOf(proxy, plane.tokens.admin));
  const refuse = () => {
    expect(client.pagesAhead.left).toBe(1);
    throw new Error('not understood');
  };
  await expect(listPages(client, PODS, options, refuse)).rejects.toThrow('not understood');
  await waitFor('the allowance', () => client.pagesAhead.left === 2);
});

test('the page grows again by steps once items are small', () => {
  const size = new PageSize('whole');
  const after = (bytesEach: number) => (size.learn(size.items, size.items * bytesEach), size.items);
  expect([20_000, 1_000_000, 9_000_000, 6000, 6000].map(after)).toEqual([209, 4, 1, 2, 4]);
});

test('a deadline ends a list in the middle of a page that is slow to judge', async () => {
  const client = clientOf(endpointOf(plane, plane.tokens.admin));
  const deadline = new AbortController();
  const seen: string[] = [];
  const judgeSlowly = (pod) => {
    seen.push(pod.metadata.name);
    setImmediate(() => deadline.abort(new Error('time is up')));
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60);
  };
  const listing = listPages(client, PODS, { namespace: 'big', form: 'stub', signal: deadline.signal }, judgeSlowly);
  await expect(listing).rejects.toThrow('time is up');
  expect(seen).toEqual(['p00']);
});
