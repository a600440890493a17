import { describe, expect, test } from 'vitest';
import { faults, namespace, NO_BACKOFF, waitFor, type ProxiedRequest } from '../support/index.ts';
import { all, isDelete, lastSegment, named, numbered, outcomes, useSandboxes } from './sandbox.ts';

const { plane, open } = await useSandboxes(4);
const REFUSED = faults.status(403, 'Forbidden', 'admission webhook "guard" denied the request');
const refusing = (names: string[]) => (request: ProxiedRequest) =>
  isDelete(request) && names.includes(lastSegment(request)) ? REFUSED : undefined;

describe.concurrent('objects that admission refuses', () => {
  const pods = numbered(60);

  test.for([8, 30])('the %i oldest of a namespace hold up none of its others', async (count) => {
    const box = await open();
    await plane.seed(box.pods(pods));
    box.proxy.hook = refusing(pods.slice(0, count));
    const report = await box.sweep();
    expect(await box.left()).toEqual(pods.slice(0, count));
    expect(report).toMatchObject({ status: 'partial', errors: [{ hint: expect.stringContaining('Exempt') }] });
  });

  test('a namespace that refuses all gets twenty attempts, and its places under the cap go to another', async () => {
    const box = await open();
    const [other, others] = [`${box.ns}-other`, numbered(30, 'q')];
    await plane.seed([box.pods(pods), box.pods(others, other)]);
    box.proxy.hook = refusing(pods);
    const report = await box.sweep({ namespaces: { include: [box.ns, other] }, limits: { maxChanges: 25 } });
    expect(box.deletes().filter((request) => pods.includes(lastSegment(request)))).toHaveLength(20);
    expect([await box.left(), await box.left('Pod', other)]).toEqual([pods, others.slice(25)]);
    expect(named(report, 'deferred')).toHaveLength(40 + 5);
  });

  test('one in each of as many namespaces as the cap uses up none of it', async () => {
    const box = await open();
    const places = numbered(6, `${box.ns}-`);
    await plane.seed(places.map((place) => box.pods(['a-refused', 'b', 'c'], place)));
    box.proxy.hook = refusing(['a-refused']);
    const report = await box.sweep({ namespaces: { include: places }, limits: { maxChanges: 6 } });
    const left = await Promise.all(places.map((place) => box.left('Pod', place)));
    expect(left).toEqual(places.map(() => ['a-refused', 'b']));
    expect(report.totals).toMatchObject({ failed: 6, applied: 6, deferred: 6 });
  });

  test('a write that may have acted keeps its place under the cap', async () => {
    const box = await open();
    await plane.seed(box.pods(['a', 'b', 'c']));
    box.proxy.hook = (request) => (isDelete(request) && lastSegment(request) === 'a' ? { hang: true } : undefined);
    const report = await box.sweep({ limits: { maxChanges: 2, requestTimeout: '2s' } });
    expect(outcomes(report)).toEqual({ a: 'failed', b: 'applied', c: 'deferred' });
    expect(await box.left()).toEqual(['a', 'c']);
  });
});

describe.concurrent('objects whose writes always fail, and not by admission', () => {
  const pods = numbered(40);

  test.for([
    [5, 500],
    [5, 422],
    [30, 403],
  ] as const)('the %i oldest of a namespace, with %i, hold up none of its others', async ([count, status]) => {
    const box = await open();
    await plane.seed(box.pods(pods));
    const failing = pods.slice(0, count);
    box.proxy.hook = (request) =>
      isDelete(request) && failing.includes(lastSegment(request)) ? faults.status(status) : undefined;
    const report = await box.sweep({}, { nodeArgs: NO_BACKOFF });
    expect([report.status, await box.left()]).toEqual(['partial', failing]);
  });
});

describe.concurrent('what hangs', () => {
  test('deletes that hang in one namespace, after its first, leave the others to finish', async () => {
    const box = await open();
    const [pods, other, others] = [numbered(40), `${box.ns}-other`, numbered(60, 'q')];
    await plane.seed([box.pods(pods), box.pods(others, other)]);
    box.proxy.hook = (request) =>
      isDelete(request) && pods.indexOf(lastSegment(request)) > 0 ? { hang: true } : undefined;
    const limits = { clusterTimeout: '2m', requestTimeout: 'disabled' };
    const sweeping = box.sweep({ namespaces: { include: [box.ns, other] }, limits });
    await waitFor('the other namespace to be swept', async () => (await box.left('Pod', other)).length === 0);
    box.advance('2m');
    const report = await sweeping;
    expect(outcomes(report)).toEqual({ ...all(pods, 'deferred'), ...all([pods[0]!, ...others], 'applied') });
    expect(await box.left('Pod', other)).toEqual([]);
  });

  test('an API group that hangs has half of clusterTimeout, and the pods are swept in the rest', async () => {
    const box = await open();
    await plane.seed([box.pods(['a', 'b']), box.family()]);
    box.proxy.hook = ({ path }) => (path.includes('knative') ? { hang: true } : undefined);
    // It is listed in each namespace, which is enough lists to fill `concurrency`.
    const namespaces = { include: [box.ns, ...numbered(3, `${box.ns}-`)] };
    await plane.seed(namespaces.include.slice(1).map((name) => namespace(name)));
    const report = await box.sweep({ namespaces, limits: { clusterTimeout: '10s', concurrency: 4 } });
    expect([report.status, outcomes(report)]).toEqual(['partial', { a: 'applied', b: 'applied' }]);
    expect(report.errors).toMatchObject([
      { message: expect.stringMatching(/revisions.*half of limits.clusterTimeout/) },
    ]);
    expect([await box.left(), await box.left('Revision')]).toEqual([[], ['web-1', 'web-2', 'web-3', 'web-4']]);
  });
});
