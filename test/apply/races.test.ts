import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { Lease } from '../../lib/apply/lease.ts';
import { NetworkAllowance } from '../../lib/kube/allowance.ts';
import { KubeClient } from '../../lib/kube/client.ts';
import {
  ago,
  configuration,
  evictedPod,
  faults,
  KEEP,
  namespace,
  node,
  revision,
  route,
  runningPod,
  service,
  skewClock,
  stuckPod,
  waitFor,
} from '../support/index.ts';
import type { Fault, ProxiedRequest } from '../support/index.ts';
import {
  all,
  expectRestDeferred,
  IS_RELAYED,
  isDelete,
  isLease,
  lastSegment,
  lists,
  messages,
  named,
  numbered,
  once,
  outcomes,
  useSandboxes,
} from './sandbox.ts';
import type { Sandbox } from './sandbox.ts';
import { startSlowLink } from './slow-link.ts';

const { plane, open } = await useSandboxes(4);

const ONE_AT_A_TIME = { limits: { concurrency: 1 } };

describe.concurrent('what a verdict rests on changes during a slow sweep', () => {
  test('a keep mark put on the Namespace is seen within 10 seconds', async () => {
    const box = await open();
    await plane.seed(box.pods(['a', 'b', 'c']));
    box.proxy.hook = once(isDelete, async () => {
      await plane.seed([namespace(box.ns, { labels: KEEP })]);
      box.advance('10s');
    });
    const report = await box.sweep(ONE_AT_A_TIME);
    expect(outcomes(report)).toEqual({ a: 'applied', b: 'changed', c: 'changed' });
    expect(report.status).toBe('ok');
    expect(await box.left()).toEqual(['b', 'c']);
  });

  test('a dead node that returns is seen within 10 seconds', async () => {
    const box = await open();
    await plane.seed([
      stuckPod(box.id('a'), { owner: 'StatefulSet', node: 'returns', deleted: '3h' }),
      stuckPod(box.id('b'), { owner: 'StatefulSet', node: 'returns', deleted: '2h' }),
      stuckPod(box.id('c'), { owner: 'StatefulSet', node: 'stays-dead', deleted: '1h' }),
    ]);
    box.proxy.hook = once(isDelete, async () => {
      await plane.seed([node('returns')]);
      box.advance('10s');
    });
    const report = await box.sweep(ONE_AT_A_TIME);
    expect(outcomes(report)).toEqual({ a: 'applied', b: 'changed', c: 'applied' });
    expect(await box.left()).toEqual(['b']);
  });

  const rollBack = (box: Sandbox) => plane.seed([route(box.id('web'), { specTraffic: ['web-2'] })]);
  const expectRollbackSeen = async (box: Sandbox, extra?: object) => {
    const report = await box.sweep(extra);
    expect(outcomes(report)).toEqual({ 'web-1': 'applied', 'web-2': 'changed', 'web-3': 'applied' });
    expect(await box.left('Revision')).toEqual(['web-2', 'web-4']);
    return report;
  };

  test.for<[string, string, object, (box: Sandbox) => Fault | void]>([
    ['queueing', 'web-1', { concurrency: 1 }, (box) => box.advance('2s')],
    ['pacing', 'web-1', { changesPerSecond: 0.45 }, () => {}],
    ['a Retry-After', 'web-2', {}, () => faults.throttle(2)],
  ])('a rollback is seen after %s', async ([, at, limits, hold]) => {
    const box = await open();
    await plane.seed(box.family());
    box.proxy.hook = once(
      (request) => isDelete(request) && lastSegment(request) === at,
      () => rollBack(box).then(() => hold(box)),
    );
    expect((await expectRollbackSeen(box, { limits })).status).toBe('ok');
  });

  // The relay's own tests hold up its handshake.
  test.skipIf(IS_RELAYED)('a rollback is seen after waiting for a connection', async ({ onTestFinished }) => {
    const box = await open();
    const link = await startSlowLink(box.proxy.port);
    onTestFinished(link.stop);
    box.cluster.endpoint = link.url;
    await plane.seed(box.family());
    box.proxy.hook = async (request) => {
      const isFirstTry = isDelete(request) && lastSegment(request) === 'web-2' && box.deletes().length === 2;
      link.delayMs = isFirstTry ? 2200 : 0;
      return isFirstTry ? rollBack(box).then((): Fault => ({ reset: 'before', wholeConnection: true })) : undefined;
    };
    await expectRollbackSeen(box, ONE_AT_A_TIME);
    expect(box.deletes().map(lastSegment)).toEqual(['web-1', 'web-2', 'web-3']);
  });

  test.for([
    ['a Service', (id: string) => service(id, { statusTraffic: [{ revisionName: 'web-2', percent: 0, tag: 'old' }] })],
    ['the Configuration', (id: string) => configuration(id, { latestReady: 'web-2', latestCreated: 'web-4' })],
  ] as const)('a rollback that shows only in %s is seen', async ([, rolledBack]) => {
    const box = await open();
    await plane.seed(box.family());
    box.proxy.hook = once(isDelete, () => plane.seed([rolledBack(box.id('web'))]).then(() => box.advance('2s')));
    expect((await expectRollbackSeen(box, ONE_AT_A_TIME)).status).toBe('ok');
  });

  test('once Routes cannot be read again, no more Revisions go, and pods still do', async () => {
    const box = await open();
    await plane.seed([box.family(), box.pods(['a', 'b', 'c'])]);
    let isBroken = false;
    box.proxy.hook = (request) => {
      if (isBroken && lists(request, 'routes')) return faults.status(403);
      if (!request.path.endsWith('/web-1')) return undefined;
      isBroken = true;
      return box.advance('2s');
    };
    const report = await box.sweep(ONE_AT_A_TIME);
    expect(named(report, 'deferred')).toEqual(['web-2', 'web-3']);
    expect(report.status).toBe('partial');
    expect(messages(report)).toEqual([expect.stringContaining('cannot list routes')]);
    expect([await box.left('Revision'), await box.left()]).toEqual([['web-2', 'web-3', 'web-4'], []]);
  });
});

describe.concurrent('paused', () => {
  const pods = numbered(3);
  const sweepUntil = async (box: Sandbox, act: () => void) => {
    await plane.seed(box.pods(pods));
    box.proxy.hook = once(isDelete, () => {
      act();
      box.advance('10s');
    });
    const report = await box.sweep(ONE_AT_A_TIME);
    expect(await expectRestDeferred(box, report, pods)).toEqual(pods.slice(1));
    expect(await box.holder()).toBeUndefined();
    return report;
  };

  test('set in mid-run, it stops the writes within 10 seconds', async () => {
    const box = await open();
    const report = await sweepUntil(box, () => box.aws.ssm.put('/kubesweep/paused', 'true'));
    expect([report.run.status, report.status, report.errors]).toEqual(['paused', 'paused', []]);
  });

  test.for<[string, (box: Sandbox) => void]>([
    [
      'cannot be read',
      (box) => void (box.aws.hook = (call) => (call.service === 'ssm' ? { error: 'denied' } : undefined)),
    ],
    ['cannot be understood', (box) => box.aws.ssm.put('/kubesweep/paused', 'yes')],
  ])('once it %s, the writes stop and the run is partial', async ([, spoil]) => {
    const box = await open();
    const report = await sweepUntil(box, () => spoil(box));
    expect(report.run.status).toBe('partial');
    expect(messages(report)).toEqual([expect.stringContaining('not known whether kubesweep is paused')]);
  });

  test('a "false" that was long on its way lets no write through', async () => {
    const box = await open();
    await plane.seed(box.pods(pods));
    box.proxy.hook = once(isDelete, () => box.advance('10s'));
    let pausedAt = Infinity;
    box.aws.hook = ({ action }) => {
      if (action !== 'GetParameter' || pausedAt < Infinity) return;
      box.advance('5.5s');
      setImmediate(() => box.aws.ssm.put('/kubesweep/paused', 'true'));
      pausedAt = Date.now();
    };
    const report = await box.sweep(ONE_AT_A_TIME);
    expect(report.status).toBe('paused');
    expect(box.deletes().filter(({ time }) => time > pausedAt)).toEqual([]);
  });
});

test.concurrent('a freeze that begins in mid-run stops the writes, and fails nothing', async () => {
  const box = await open();
  const pods = numbered(14);
  await plane.seed(box.pods(pods));
  const clockIn = (minutes: number) => new Date(Date.now() + minutes * 60_000).toISOString().slice(11, 16);
  box.proxy.hook = (request) => (isDelete(request) ? box.advance('15s') : undefined);

  const report = await box.sweep({ ...ONE_AT_A_TIME, freeze: [{ hours: `${clockIn(3)}-${clockIn(60)}` }] });

  expect(await expectRestDeferred(box, report, pods)).not.toContain(pods[0]);
  expect(report).toMatchObject({
    status: 'ok',
    errors: [],
    warnings: [{ message: expect.stringMatching(/^a freeze began/) }],
  });
  expect(await box.holder()).toBeUndefined();
});

const leaseWrites = (box: Sandbox) => box.proxy.requests.filter((each) => isLease(each) && each.method !== 'GET');
const isLeaseWrite = (method: string) => (request: ProxiedRequest) => isLease(request) && request.method === method;
const isRelease = (request: ProxiedRequest) =>
  isLeaseWrite('PUT')(request) && !request.body.includes('"holderIdentity"');

describe.concurrent('the Lease', () => {
  const heldByOther = (box: Sandbox, renewed: string) =>
    plane.create({
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: { name: 'kubesweep', namespace: box.ns },
      spec: { holderIdentity: 'other/run', leaseDurationSeconds: 60, renewTime: ago(renewed).replace('Z', '.000000Z') },
    });

  test('is taken before the first write, for 60 seconds, then renewed and released', async () => {
    const box = await open();
    await plane.seed(box.pods(['a']));
    let during;
    box.proxy.hook = once(isDelete, async () => {
      during = (await plane.get('Lease', box.id('kubesweep'))).spec;
      box.advance('2s');
      await waitFor('a renewal', () => leaseWrites(box)[1]?.status);
    });
    const report = await box.sweep();
    expect(during).toMatchObject({
      holderIdentity: expect.stringContaining(report.run.runId),
      leaseDurationSeconds: 60,
    });
    const [taken, renewed] = leaseWrites(box).map(({ body }) => JSON.parse(body).spec);
    expect(renewed).toEqual({ ...taken, renewTime: expect.toSatisfy((time) => time > taken.renewTime) });
    expect(leaseWrites(box).at(-1)?.path).toBe('/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kubesweep');
    expect([report.status, await box.holder(), await box.left()]).toEqual(['ok', undefined, []]);
  });

  test.for<[string, (box: Sandbox) => Promise<unknown>]>([
    ['is taken from us', (box) => plane.patch('Lease', box.id('kubesweep'), { spec: { holderIdentity: 'other/run' } })],
    ['is deleted', (box) => plane.delete('Lease', box.id('kubesweep'))],
    ['cannot be renewed', async (box) => (box.proxy.hook = (each) => (isLease(each) ? faults.status(403) : undefined))],
  ])('the writes stop once it %s', async ([how, lose]) => {
    const box = await open();
    const pods = numbered(3);
    await plane.seed(box.pods(pods));
    box.proxy.hook = once(isDelete, async () => {
      await lose(box);
      // Renewals go one at a time, so none that succeeded is still on its way after this.
      const before = leaseWrites(box).length;
      box.advance('2s');
      await waitFor('a renewal', () => leaseWrites(box).length > before);
      // As long as a renewal is trusted.
      box.advance('5s');
    });
    const report = await box.sweep(ONE_AT_A_TIME);
    expect(report.status).toBe('partial');
    expect(messages(report)).toEqual([expect.stringMatching(/^(lost|cannot renew) the Lease/)]);
    expect(await expectRestDeferred(box, report, pods)).toEqual(pods.slice(1));
    expect((await box.holder()) === 'other/run').toBe(how === 'is taken from us');
  });

  test('a renewal that is refused, as by an API server that has just started, is tried again before any write', async () => {
    const box = await open();
    await plane.seed(box.pods(['a', 'b']));
    const age = once(isDelete, () => box.advance('5s'));
    const refuse = once(
      (each) => box.deletes().length > 0 && isLeaseWrite('PUT')(each),
      () => faults.status(403),
    );
    box.proxy.hook = (request) => age(request) ?? refuse(request);
    const report = await box.sweep(ONE_AT_A_TIME);
    expect([report.status, report.warnings, await box.left()]).toEqual(['ok', [], []]);
    const writes = box.proxy.requests.filter((each) => isDelete(each) || isLeaseWrite('PUT')(each));
    const fromFirstDelete = writes.slice(writes.findIndex(isDelete)).map(({ method, status }) => `${method} ${status}`);
    expect(fromFirstDelete.slice(0, 3)).toEqual(['DELETE 200', 'PUT 403', 'PUT 200']);
  });

  test('no write leaves while its renewal hangs', async () => {
    const box = await open();
    const pods = numbered(3);
    await plane.seed(box.pods(pods));
    box.proxy.hook = async (request) => {
      if (isDelete(request)) box.advance('5s');
      if (box.deletes().length === 0 || !isLeaseWrite('PUT')(request) || isRelease(request)) return undefined;
      // Time for a write to leave if it could, before the renewal times out.
      await sleep(500);
      box.advance('20s');
      return { hang: true };
    };
    const report = await box.sweep({ limits: { changesPerSecond: 0.25, requestTimeout: '20s' } });
    expect(messages(report)).toEqual([expect.stringContaining('cannot renew the Lease')]);
    expect(await expectRestDeferred(box, report, pods)).toEqual(pods.slice(1));
  });

  test.for(['before', 'in the same moment'])(
    'held by a sweep that came %s, the cluster is only observed',
    async (when) => {
      const box = await open();
      await plane.seed(box.pods(['a', 'b']));
      if (when === 'before') await heldByOther(box, '0s');
      else
        box.proxy.hook = once(isLeaseWrite('POST'), async () => {
          await heldByOther(box, '0s');
        });
      const report = await box.sweep();
      expect([report.status, outcomes(report)]).toEqual(['partial', all(['a', 'b'], 'deferred')]);
      expect(messages(report)).toEqual([expect.stringContaining('held by other/run')]);
      expect([box.deletes(), await box.holder()]).toEqual([[], 'other/run']);
    },
  );

  test('of two sweeps at once, one writes', async () => {
    const box = await open();
    await plane.seed(box.pods(['a', 'b']));
    const sweeps = [box.sweep(), box.sweep()];
    box.proxy.hook = async (request) => {
      if (isDelete(request)) await Promise.race(sweeps);
    };
    const reports = await Promise.all(sweeps);
    expect(reports.map(outcomes)).toEqual(
      expect.arrayContaining([all(['a', 'b'], 'applied'), all(['a', 'b'], 'deferred')]),
    );
    expect(box.deletes().map(lastSegment)).toEqual(['a', 'b']);
  });

  test('is taken once it has expired', async () => {
    const box = await open();
    await Promise.all([plane.seed(box.pods(['a'])), heldByOther(box, '63s')]);
    expect([(await box.sweep()).status, await box.left(), await box.holder()]).toEqual(['ok', [], undefined]);
  });

  test('is taken and released although the first reply to each write is lost', async () => {
    const box = await open();
    await plane.seed(box.pods(['a']));
    const lose = (matches: (request: ProxiedRequest) => boolean) => once(matches, () => ({ reset: 'after' }));
    const hooks = [lose(isLeaseWrite('POST')), lose(isRelease)];
    box.proxy.hook = (request) => hooks[0]?.(request) ?? hooks[1]?.(request);
    const report = await box.sweep();
    expect([report.status, report.warnings, await box.left(), await box.holder()]).toEqual(['ok', [], [], undefined]);
  });

  test('is released where taking it seemed to fail, but did not', async () => {
    const box = await open();
    await plane.seed(box.pods(['a']));
    box.proxy.hook = (request) => {
      if (!isLeaseWrite('POST')(request)) return undefined;
      return leaseWrites(box).length === 1 ? { reset: 'after' } : faults.status(400);
    };
    const report = await box.sweep();
    expect([report.status, await box.left(), await box.holder()]).toEqual(['partial', ['a'], undefined]);
  });

  test('is not trusted on a reply that took a minute', async ({ onTestFinished }) => {
    const box = await open();
    const credentials = async () => ({ tls: { ca: box.upstream.ca }, headers: {} });
    const client = new KubeClient(
      { server: box.upstream.url, credentials, hints: { unauthorized: async () => '', unreachable: '' } },
      {
        concurrency: 1,
        requestTimeout: 'disabled',
        allowance: new NetworkAllowance(),
        signal: new AbortController().signal,
      },
    );
    onTestFinished(() => client.close());
    // A minute passes between any two looks at the clock.
    let now = Date.now();
    const lease = new Lease(
      client,
      'us',
      () => (now += 60_000),
      () => {},
    );
    await expect(lease.acquire()).rejects.toThrow('too slowly');
    expect(lease.held.isFresh()).toBe(false);
  });

  test('without the right to it nothing is written, and the hint says how to grant it', async () => {
    const box = await open();
    await plane.seed(box.pods(['a']));
    box.proxy.hook = (request) => (isLease(request) ? faults.status(403) : undefined);
    const report = await box.sweep();
    expect([report.status, outcomes(report), await box.left()]).toEqual(['partial', { a: 'deferred' }, ['a']]);
    expect(report.errors).toMatchObject([
      { message: expect.stringContaining('Lease'), hint: expect.stringContaining('kubesweep rbac') },
    ]);
  });

  test('that cannot be released is a warning', async () => {
    const box = await open();
    await plane.seed(box.pods(['a']));
    box.proxy.hook = (each) => (isRelease(each) ? faults.status(403) : undefined);
    const report = await box.sweep();
    expect(report).toMatchObject({ status: 'ok', warnings: [{ message: expect.stringContaining('cannot release') }] });
  });

  test.for([
    ['a plan', 'plan', evictedPod],
    ['an apply with nothing to change', 'apply', runningPod],
  ] as const)('%s only reads, and never asks for it', async ([, mode, pod]) => {
    const box = await open();
    await plane.seed([pod(box.id('a'))]);
    expect((await box.sweep({ mode })).status).toBe('ok');
    expect(box.proxy.requests.filter((each) => isLease(each) || each.method !== 'GET')).toEqual([]);
  });

  test('a local clock ten days fast neither expires it nor deletes anything early', async () => {
    const box = await open();
    await plane.seed([
      evictedPod(box.id('old')),
      evictedPod(box.id('young'), { ended: '10m' }),
      stuckPod(box.id('leaving'), { deleted: '10s' }),
      configuration(box.id('web'), { latestReady: 'web-2' }),
      revision(box.id('web-1'), { created: '1d' }),
      revision(box.id('web-2')),
    ]);
    await heldByOther(box, '0s');
    const fast = { nodeArgs: skewClock('10d') };
    expect(outcomes(await box.sweep({}, fast))).toEqual({ old: 'deferred' });
    await plane.delete('Lease', box.id('kubesweep'));
    expect(outcomes(await box.sweep({}, fast))).toEqual({ old: 'applied' });
    expect([await box.left(), await box.left('Revision')]).toEqual([
      ['leaving', 'young'],
      ['web-1', 'web-2'],
    ]);
  });
});

describe.concurrent('an object changes between the read and the write', () => {
  test('one that was replaced or marked survives as changed, one that vanished is gone, and the rest go', async () => {
    const box = await open();
    const { id } = box;
    await plane.seed([
      box.pods(['a-replaced', 'b-marked', 'c-vanished', 'd-dead']),
      stuckPod(id('e-forced')),
      box.family(),
    ]);
    const edits: Record<string, () => Promise<unknown>> = {
      'a-replaced': () => plane.seed([runningPod(id('a-replaced'))]),
      'b-marked': () => plane.patch('Pod', id('b-marked'), { metadata: { annotations: KEEP } }),
      'c-vanished': () => plane.delete('Pod', id('c-vanished')),
      'e-forced': () => plane.seed([runningPod(id('e-forced'))]),
      'web-1': () =>
        plane.patch('Revision', id('web-1'), {
          metadata: { labels: { 'serving.knative.dev/routingState': 'active' } },
        }),
      'web-2': () => plane.delete('Revision', id('web-2')),
    };
    box.proxy.hook = async (request) => {
      if (isDelete(request)) await edits[lastSegment(request)]?.();
    };
    const report = await box.sweep();
    expect(outcomes(report)).toEqual({
      ...all(['a-replaced', 'b-marked', 'e-forced', 'web-1'], 'changed'),
      ...all(['c-vanished', 'web-2'], 'gone'),
      ...all(['d-dead', 'web-3'], 'applied'),
    });
    expect([report.run.status, report.errors]).toEqual(['ok', []]);
    expect(await box.left()).toEqual(['a-replaced', 'b-marked', 'e-forced']);
    expect(await box.left('Revision')).toEqual(['web-1', 'web-4']);
  });

  test('a retry spares the pod that took the name of one whose delete had no reply', async () => {
    const box = await open();
    await plane.seed(box.pods(['a']));
    box.proxy.hook = once(isDelete, () => ({ reset: 'after', after: () => plane.seed([runningPod(box.id('a'))]) }));
    expect((await box.sweep()).actions).toMatchObject([{ name: 'a', outcome: 'changed', unconfirmed: true }]);
    expect(await box.left()).toEqual(['a']);
  });

  test('a node condition whose reporter came back stays', async () => {
    const box = await open();
    const reporting = (heartbeat: string) => node('revived', { conditions: [{ type: 'Custom', heartbeat }] });
    await plane.seed([reporting('3d')]);
    box.proxy.hook = once(
      ({ method }) => method === 'PATCH',
      () => plane.seed([reporting('1s')]),
    );
    const report = await box.sweep({ nodes: { conditions: [{ type: 'Custom', heartbeatOlderThan: '1d' }] } });
    expect(outcomes(report)).toEqual({ revived: 'changed' });
    expect((await plane.get('Node', 'revived')).status?.conditions).toMatchObject([
      { type: 'Ready' },
      { type: 'Custom' },
    ]);
  });

  test('a finalizer blocks a Revision before any write, and once the policy lists it the delete is applied', async () => {
    const box = await open();
    await plane.seed([box.family(), revision(box.id('web-1'), { finalizers: ['example.com/hold'] })]);
    const isDeleted = async () => 'deletionTimestamp' in (await plane.get('Revision', box.id('web-1'))).metadata;
    const others = { 'web-2': 'applied', 'web-3': 'applied' };
    expect([outcomes(await box.sweep()), await isDeleted()]).toEqual([{ 'web-1': 'blocked', ...others }, false]);

    const revisions = { knativeNamespace: box.ns, minNonActiveRevisions: 0, finalizers: ['example.com/*'] };
    expect([outcomes(await box.sweep({ revisions })), await isDeleted()]).toEqual([{ 'web-1': 'applied' }, true]);
  });

  test('a delete that is answered with a finalizer which nobody saw is blocked, not applied', async () => {
    const box = await open();
    await plane.seed(box.pods(['a']));
    const json = ({ metadata }) => void (metadata.finalizers = ['example.com/hold']);
    box.proxy.hook = (request) => (isDelete(request) ? { json } : undefined);
    expect((await box.sweep()).actions).toMatchObject([
      { outcome: 'blocked', detail: expect.stringContaining('example.com/hold') },
    ]);
  });
});
