import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import type { Report } from '../../lib/contract/report.ts';
import { evictedPod, startCli, startFaultProxy, tempDir, waitFor } from '../support/index.ts';
import type { Hook } from '../support/index.ts';
import {
  all,
  expectRestDeferred,
  isDelete,
  lastSegment,
  lists,
  messages,
  numbered,
  once,
  outcomes,
  useSandboxes,
} from './sandbox.ts';
import type { Sandbox } from './sandbox.ts';

const { plane, open } = await useSandboxes(8);

const hangAt =
  (name: string): Hook =>
  (request) => ({ hang: lastSegment(request) === name });

/** Sweeps with a minute to spare, and skips to the first deadline as soon as `isTime` holds. */
async function sweepUntil(box: Sandbox, isTime: () => unknown, policy: object = {}, env = {}) {
  const [report] = await Promise.all([
    box.sweep(policy, { timeoutMs: 60_000, env }),
    waitFor('the moment for the deadline', isTime).then(box.skipToDeadline),
  ]);
  return report;
}

describe.concurrent("Lambda's deadline", () => {
  test('hung clusters, more of them than run at once, starve no other', async () => {
    const box = await open();
    await plane.seed(box.pods(['a']));
    const hung = numbered(45, 'hung-');
    await box.aws.eks.remove(box.cluster);
    const contacted = new Set<string>();
    for (const name of hung)
      await box.aws.eks.add(name, box.upstream, { hook: () => (contacted.add(name), { hang: true }) });
    await box.aws.eks.add('prod', box.upstream);
    // Any cluster may be the first to start, so each must get its turn while others hang.
    const report = await sweepUntil(
      box,
      async () => contacted.size === hung.length && (await box.left()).length === 0 && !(await box.holder()),
    );
    expect(report.run.clusters.map(({ name, status }) => [name, status])).toEqual([
      ...hung.map((name) => [name, 'failed']),
      ['prod', 'ok'],
    ]);
    expect(messages(report.run.clusters[0]!)).toEqual([expect.stringContaining('no answer from the cluster')]);
    expect([report.run.status, await box.left()]).toEqual(['partial', []]);
  });

  test('the report comes first, with the rest deferred, and the next run picks it up', async () => {
    const box = await open();
    const pods = numbered(40);
    await plane.seed(box.pods(pods));
    const report = await sweepUntil(box, () => box.deletes()[1], { limits: { changesPerSecond: 2 } });
    expect([report.run.status, messages(report)]).toEqual(['partial', ["Lambda's deadline is near"]]);
    const rest = await expectRestDeferred(box, report, pods);

    const next = await box.sweep();
    expect([next.status, outcomes(next), await box.left()]).toEqual(['ok', all(rest, 'applied'), []]);
  });

  test('a write that hangs in flight is reported as unconfirmed, and the Lease is released', async () => {
    const box = await open();
    await plane.seed(box.pods(['a', 'b', 'c']));
    box.proxy.hook = hangAt('b');
    const report = await sweepUntil(box, () => box.deletes().length === 3);
    expect([report.status, outcomes(report)]).toEqual(['partial', { a: 'applied', b: 'deferred', c: 'applied' }]);
    expect(report.actions.filter(({ unconfirmed }) => unconfirmed)).toMatchObject([{ name: 'b' }]);
    expect(await box.holder()).toBeUndefined();
  });

  test('the report comes although the cluster and AWS both go silent in mid-run', async () => {
    const box = await open();
    await plane.seed(box.pods(['a', 'b']));
    box.aws.s3.bucket('store');
    box.proxy.hook = once(isDelete, () => {
      box.proxy.hook = box.aws.hook = () => ({ hang: true });
      return { hang: true };
    });
    const report = await sweepUntil(box, () => box.deletes()[0], {}, { KUBESWEEP_STORE: 's3://store' });
    expect([report.run.status, outcomes(report)]).toEqual(['partial', all(['a', 'b'], 'deferred')]);
  });
});

describe.concurrent('limits', () => {
  test('clusterTimeout defers the rest', async () => {
    const box = await open();
    const pods = numbered(40);
    await plane.seed(box.pods(pods));
    const report = await sweepUntil(box, () => box.deletes()[1], {
      limits: { changesPerSecond: 2, clusterTimeout: '45s' },
    });
    expect([report.status, messages(report)]).toEqual(['partial', ['limits.clusterTimeout (45s) ran out']]);
    await expectRestDeferred(box, report, pods);
    expect(await box.holder()).toBeUndefined();
  });

  test('clusterTimeout ends a list that hangs, and nothing is changed', async () => {
    const box = await open();
    await plane.seed(box.pods(['a']));
    box.proxy.hook = hangAt('pods');
    const report = await sweepUntil(box, () => box.proxy.requests.some((each) => lists(each, 'pods')), {
      limits: { clusterTimeout: '45s' },
    });
    expect([report.status, outcomes(report), await box.left()]).toEqual(['partial', {}, ['a']]);
    expect(messages(report)).toContainEqual(expect.stringContaining('limits.clusterTimeout (45s) ran out'));
  });

  test('clusterTimeout gives up on a cluster that never answers', async () => {
    const box = await open();
    box.proxy.hook = () => ({ hang: true });
    const report = await box.sweep({ limits: { clusterTimeout: '2s', requestTimeout: 'disabled' } });
    expect([report.run.status, messages(report)]).toEqual(['failed', [expect.stringContaining('(2s) ran out')]]);
    expect(report.run.durationMs).toBeGreaterThanOrEqual(1990);
  });

  test('requestTimeout ends a request that hangs, which is tried once more', async () => {
    const box = await open();
    await plane.seed(box.pods(['a', 'b']));
    const hangOnce = once(
      (request) => lists(request, 'pods'),
      () => ({ hang: true }),
    );
    box.proxy.hook = (request) => hangOnce(request) ?? hangAt('b')(request);
    const report = await box.sweep({ limits: { requestTimeout: '3s' } });
    expect(outcomes(report)).toEqual({ a: 'applied', b: 'failed' });
    expect(messages(report)).toEqual([expect.stringContaining('no answer within 3s')]);
    expect(box.deletes().map(lastSegment)).toEqual(['a', 'b', 'b']);
  });

  test.for([1, 5])('concurrency %i is reached, and never passed', async (concurrency) => {
    const box = await open();
    await plane.seed([box.pods(numbered(12)), box.family()]);
    let [held, peak] = [0, 0];
    box.proxy.hook = async (request) => {
      if (!isDelete(request)) return undefined;
      peak = Math.max(peak, ++held);
      if (box.deletes().length > 2) await waitFor('full use', () => peak >= concurrency);
      await sleep(50);
      held -= 1;
      return undefined;
    };
    expect((await box.sweep({ limits: { concurrency } })).status).toBe('ok');
    expect([peak, await box.left()]).toEqual([concurrency, []]);
    // The Lease and one read each have a slot of their own.
    expect(box.proxy.stats.peakInFlight).toBeLessThanOrEqual(concurrency + 2);
  });

  test('changesPerSecond holds across namespaces', async () => {
    const box = await open();
    const other = `${box.ns}-other`;
    await plane.seed([box.pods(numbered(8)), box.pods(numbered(8, 'q'), other)]);
    const report = await box.sweep({ namespaces: { include: [box.ns, other] }, limits: { changesPerSecond: 5 } });
    expect([report.status, await box.left(), await box.left('Pod', other)]).toEqual(['ok', [], []]);
    // No write can leave before the Lease is asked for, however late the proxy sees each.
    const start = box.proxy.requests.find(({ method }) => method === 'POST')!.time;
    expect(box.deletes().filter(({ time }, at) => time - start < at * 198)).toEqual([]);
  });
});

describe.concurrent('Ctrl-C', () => {
  async function startApply(box: Sandbox, hook: Hook, limits = {}) {
    const proxy = await startFaultProxy(box.upstream, { hook });
    const config = join(tempDir('policy'), 'policy.json');
    writeFileSync(config, box.policy({ limits }));
    const env = { KUBECONFIG: plane.kubeconfig({ server: proxy }) };
    const cli = await startCli(['apply', '--yes', '--config', config, '-o', 'json'], { env });
    const reached = (name: string) => waitFor(name, () => proxy.requests.some((each) => lastSegment(each) === name));
    return { ...cli, reached, done: cli.done.finally(proxy.stop) };
  }

  test.for(['SIGINT', 'SIGTERM'] as const)(
    '%s lets the write in flight end, defers the rest and reports',
    async (signal) => {
      const box = await open();
      await plane.seed(box.pods(['a', 'b', 'c', 'd']));
      const untilStopping: Hook = (request) =>
        lastSegment(request) === 'b' ? cli.waitForOutput(/Stopping/) : undefined;
      const cli = await startApply(box, untilStopping, { concurrency: 1 });
      await cli.reached('b');
      cli.child.kill(signal);
      const { code, stdout } = await cli.done;
      const { status, clusters } = JSON.parse(stdout) as Report;
      expect([code, status, clusters.map(messages)]).toEqual([1, 'partial', [['interrupted']]]);
      expect(clusters.map(outcomes)).toEqual([{ a: 'applied', b: 'applied', c: 'deferred', d: 'deferred' }]);
      expect([await box.left(), await box.holder()]).toEqual([['c', 'd'], undefined]);
    },
  );

  test('a write that hangs does not keep the report back', async () => {
    const box = await open();
    await plane.seed(box.pods(['a']));
    const cli = await startApply(box, hangAt('a'), { requestTimeout: 'disabled' });
    await cli.reached('a');
    cli.child.kill('SIGINT');
    const { clusters } = JSON.parse((await cli.done).stdout) as Report;
    expect(clusters).toMatchObject([{ status: 'partial', actions: [{ outcome: 'deferred', unconfirmed: true }] }]);
  });

  test('a second one quits at once', async () => {
    const box = await open();
    await plane.seed(box.pods(['a']));
    const cli = await startApply(box, hangAt('a'));
    await cli.reached('a');
    cli.child.kill('SIGINT');
    await cli.waitForOutput(/Stopping/);
    const again = setInterval(() => cli.child.kill('SIGINT'), 100);
    expect(await cli.done.finally(() => clearInterval(again))).toMatchObject({ code: 130, stdout: '' });
  });

  test('one that arrives twice, as it does under npx, still reports', async () => {
    const box = await open();
    await plane.seed(box.pods(['a']));
    const cli = await startApply(box, hangAt('a'));
    await cli.reached('a');
    // Two of one kind might be merged before they are delivered.
    cli.child.kill('SIGINT');
    cli.child.kill('SIGTERM');
    expect(JSON.parse((await cli.done).stdout)).toMatchObject({ status: 'partial' });
  });
});

test("the report fits Lambda's payload limit, with its totals whole", async () => {
  const box = await open();
  const [pods, clusters] = [500, 20];
  await plane.seed(numbered(pods, 'p'.repeat(240)).map((name) => evictedPod(box.id(name))));
  for (const name of numbered(clusters - 1, 'copy-')) await box.aws.eks.add(name, box.upstream);
  const { run } = await box.sweep({ mode: 'plan' });
  const listed = run.clusters.flatMap(({ actions }) => actions);
  expect(JSON.stringify(listed[0]).length * pods * clusters).toBeGreaterThan(6 * 2 ** 20);
  expect(Buffer.byteLength(JSON.stringify(run))).toBeLessThan(6_000_000);
  expect(run).toMatchObject({
    status: 'ok',
    totals: { planned: pods * clusters },
    omittedActions: pods * clusters - listed.length,
  });
  expect(run.clusters.map(({ actions, omittedActions = 0 }) => actions.length + omittedActions)).toEqual(
    run.clusters.map(() => pods),
  );
});
