import { describe, expect, test } from 'vitest';
import { noTotals, type Report } from '../../lib/contract/report.ts';
import type { DiscoverOutput, SummarizeOutput, WorkerInput } from '../../lib/contract/steps.ts';
import { actionsOf } from '../cli/helpers.ts';
import { deployment, PARAMETER_CHANGE, statusesOf } from '../fleet/deployment.ts';
import { metricsIn } from '../fleet/metrics.ts';
import { SCHEDULED } from '../stack/events.ts';
import { evictedPod, faults, runningPod, skewClock, waitFor } from '../support/index.ts';
import { useControlPlane, useLocalAws } from '../support/vitest/use.ts';

const plane = await useControlPlane();
const aws = await useLocalAws();
const { bucket, call, policy, status, stored, sweep } = deployment(aws);

const read = (key: string): unknown => JSON.parse(String(bucket().get(key)));

async function discover(event: unknown, options?: Parameters<typeof call>[2]) {
  const { result, error, logs } = await call<DiscoverOutput>('discover', event, options);
  if (!result) throw new Error(error?.errorMessage);
  return { runId: result.runId, items: read(result.itemsKey) as WorkerInput[], logs };
}

const summarize = async (runId: string) => (await call<SummarizeOutput>('summarize', { runId })).result!;

describe('a worker', () => {
  test("reads nothing of another cluster, and keeps to its own cluster's parameters", async () => {
    await plane.seed([evictedPod('shop/dead'), evictedPod('lab/dead'), runningPod('shop/alive')]);
    for (const name of ['ours', 'theirs']) await aws.eks.add(name, plane);
    policy('mode: plan');
    aws.ssm.put('/kubesweep/clusters/ours', 'mode: apply');
    aws.ssm.put('/kubesweep/clusters/111111111111/us-east-1/ours', 'namespaces: { exclude: [lab] }');
    aws.ssm.put('/kubesweep/clusters/theirs', 'limits: { maxChanges: 7 }');
    const { runId } = await discover({});
    aws.calls.length = 0;

    await call('worker', { runId, index: 0 });

    const keys = aws.calls.filter(({ action }) => action === 'GetObject').map(({ input }) => String(input.Key));
    expect(keys).toContain(`prod/runs/${runId}/clusters/0.json`);
    expect(keys.filter((key) => String(bucket().get(key)).includes('theirs'))).toEqual([]);
    expect(await plane.names('Pod')).toEqual(['lab/dead', 'shop/alive']);
  });

  test('reads a SecureString from Parameter Store, in the version that its run began with', async () => {
    await plane.seed([evictedPod('shop/dead'), evictedPod('confidential/dead')]);
    await aws.eks.add('prod', plane);
    const put = (text: string) => aws.ssm.put('/kubesweep/policy', text, { type: 'SecureString' });
    put('{mode: apply, namespaces: {exclude: [confidential]}}');
    const { runId, items } = await discover({});
    put('mode: apply');
    await call('worker', items[0]);
    expect(await plane.names('Pod')).toEqual(['confidential/dead']);
    expect([...bucket()].filter(([, data]) => data.includes('confidential'))).toEqual([]);

    aws.ssm.delete('/kubesweep/policy');
    put('mode: apply');
    expect((await call('worker', items[0])).error?.errorMessage).toContain('was deleted after this run read it');
    expect((await call('summarize', { runId })).result).toMatchObject({ status: 'partial', totals: { applied: 1 } });
  });
});

describe('a worker that is invoked again', () => {
  const pods = (...names: string[]) => names.map((name) => evictedPod(`shop/${name}`));
  async function begin(settings = '') {
    const { front } = await aws.eks.add('prod', plane);
    policy(`mode: apply\n${settings}`);
    const { runId, items } = await discover({});
    const finish = async () => {
      const { result, logs } = await call<SummarizeOutput>('summarize', { runId });
      const report = read(result!.key) as Report;
      return { report, logs, actions: actionsOf(report) };
    };
    return { front, finish, work: () => call('worker', items[0]) };
  }

  test.each([[[]], [['c']]])('is reported with what both did, where the second removed %j', async (later) => {
    await plane.seed(pods('a', 'b'));
    const { work, finish } = await begin();
    await work();
    await plane.seed(pods(...later));
    await work();

    const { report, actions, logs } = await finish();

    const gone = ['a', 'b', ...later];
    const totals = { ...noTotals(), applied: gone.length };
    expect(actions).toEqual(gone.map((name) => `applied Pod shop/${name}`));
    expect([report.status, report.totals, status('prod').lastRun.totals]).toEqual(['ok', totals, totals]);
    expect(logs).toContainEqual(expect.objectContaining({ Policy: 'pods', Outcome: 'applied', Changes: gone.length }));
    expect(await plane.names('Pod')).toEqual([]);
  });

  test('gets only what the first left of limits.maxChanges', async () => {
    await plane.seed(pods('a', 'b'));
    const { work, finish } = await begin('limits: { maxChanges: 3 }');
    await work();
    await plane.seed([evictedPod('shop/c', { ended: '9d' }), evictedPod('shop/d', { ended: '8d' })]);
    await work();
    await work();

    const { report, actions } = await finish();

    expect(actions).toEqual(['applied Pod shop/a', 'applied Pod shop/b', 'applied Pod shop/c', 'deferred Pod shop/d']);
    expect(report.totals).toEqual({ ...noTotals(), applied: 3, deferred: 1 });
    expect(await plane.names('Pod')).toEqual(['shop/d']);
  });

  test('is reported with what the first may have removed, where that one left neither result nor outcomes', async () => {
    await plane.seed(pods('a', 'b'));
    const { front, work, finish } = await begin();
    front.hook = ({ method, path }) => (method === 'DELETE' && path.endsWith('/b') ? faults.status(403) : undefined);
    aws.hook = ({ input }) => (/outcomes|results/.test(String(input.Key)) ? { error: 'denied' } : undefined);
    await work();
    front.hook = aws.hook = undefined;
    await work();

    const { report } = await finish();

    expect(report.clusters[0]).toMatchObject({
      actions: [
        { name: 'a', outcome: 'deferred', unconfirmed: true },
        { name: 'b', outcome: 'applied' },
      ],
      warnings: [{ message: expect.stringContaining('taken from the archive') }],
    });
    expect(await plane.names('Pod')).toEqual([]);
  });

  test('beside the first is reported with what the first did, though its own result came last', async () => {
    await plane.seed(pods('a'));
    const { front, work, finish } = await begin();
    let [deletes, results] = [0, 0];
    front.hook = async ({ method }) => {
      if (method === 'DELETE' && ++deletes) await waitFor('the second to meet the Lease', () => results > 0);
      return undefined;
    };
    const first = work();
    aws.hook = async ({ input }) => {
      if (String(input.Key).includes('/results/') && ++results === 1) await first;
    };
    await waitFor('the first to write', () => deletes > 0);
    await work();

    const { report, actions } = await finish();

    expect([actions, report.totals]).toEqual([['applied Pod shop/a'], { ...noTotals(), applied: 1 }]);
  });

  test('is not reported as ok where the archive cannot tell what the first did', async () => {
    await plane.seed(pods('a'));
    const { work, finish } = await begin();
    await work();
    await work();
    aws.hook = ({ input }) => (String(input.Prefix).includes('archive/') ? { error: 'denied' } : undefined);

    expect((await finish()).report).toMatchObject({
      status: 'partial',
      errors: [{ message: expect.stringContaining('the report may lack') }],
    });
  });

  test('after its run was summarized refuses, and does not contact the cluster', async () => {
    await plane.seed(pods('a'));
    const { front, work, finish } = await begin();
    await finish();

    expect((await work()).error?.errorMessage).toContain('has been summarized');

    expect(front.requests).toEqual([]);
    expect(await plane.names('Pod')).toEqual(['shop/a']);
  });
});

describe('a scheduled execution', () => {
  test('does not start beside one that is running, says so, and starts once that has ended', async () => {
    await aws.eks.add('prod', plane);
    const first = await discover(SCHEDULED);

    const second = await discover(SCHEDULED);
    expect([second.items, metricsIn(second.logs)]).toEqual([[], { Overlaps: 1 }]);
    expect((await summarize(second.runId)).skipped).toBe(`run ${first.runId} is still running`);
    expect(stored('reports/')).toEqual([]);

    const [third, byHand] = await Promise.all([discover(SCHEDULED), discover({})]);
    expect([third.items, byHand.items]).toEqual([[], [{ runId: byHand.runId, index: 0 }]]);

    await summarize(first.runId);
    const both = await Promise.all([discover(SCHEDULED), discover(SCHEDULED)]);
    expect(both.flatMap(({ items }) => items)).toMatchObject([{ index: 0 }]);
  });

  test('waits for a long one whose workers still start, and not for one that has gone silent', async () => {
    await aws.eks.add('prod', plane);
    const long = await discover(SCHEDULED);
    await call('worker', long.items[0], { nodeArgs: skewClock('15m') });

    expect((await discover(SCHEDULED, { nodeArgs: skewClock('30m') })).items).toEqual([]);

    const { items, logs } = await discover(SCHEDULED, { nodeArgs: skewClock('40m') });
    expect(items).toMatchObject([{ index: 0 }]);
    expect(logs).toContainEqual(
      expect.objectContaining({ level: 'WARN', message: expect.stringContaining(`run ${long.runId} never ended`) }),
    );
  });

  test('is not held back by a damaged lock, a run that could not start, or a plan', async () => {
    await aws.eks.add('prod', plane);
    bucket().set('prod/runs/running.json', Buffer.from('{'));
    policy('mode: aply');
    expect((await call('discover', SCHEDULED)).error?.errorMessage).toContain('/kubesweep/policy');
    policy('mode: apply');
    await discover({ mode: 'plan' });

    expect((await discover(SCHEDULED)).items).toMatchObject([{ index: 0 }]);
  });
});

describe('a burst of parameter changes', () => {
  const change = (id: number) => ({ ...PARAMETER_CHANGE, id: String(id) });
  const SOON = { timeoutMs: 20_000 };

  test('is planned once, as the last change left it', async () => {
    await aws.eks.add('prod', plane);
    // However slowly the invocations start, none ends its wait before all have begun.
    let isOver = false;
    aws.hook = async ({ action, input }) => {
      if (action === 'GetObject' && String(input.Key).endsWith('latest-change.json'))
        await waitFor('the burst to end', () => isOver);
      return undefined;
    };
    const executions = [];
    for (const id of [1, 2, 3]) {
      const before = String(bucket().get('prod/runs/latest-change.json'));
      policy(`limits: { maxChanges: ${id} }`);
      executions.push(discover(change(id), { timeoutMs: 40_000 }));
      await waitFor('the invocation', () => String(bucket().get('prod/runs/latest-change.json')) !== before);
    }
    isOver = true;

    const [first, second, last] = await Promise.all(executions);

    expect([first?.items, second?.items, last?.items]).toEqual([[], [], [{ runId: last?.runId, index: 0 }]]);
    expect(read(`prod/runs/${last?.runId}/run.json`)).toMatchObject({
      parameters: [{ text: 'limits: { maxChanges: 3 }' }],
    });
    expect((await summarize(first!.runId)).skipped).toBe(`this change is left to run ${last?.runId}`);
  });

  test('is not planned again for an event that comes late, but is after a broken edit was undone', async () => {
    await aws.eks.add('prod', plane);
    policy('mode: apply');
    const first = await sweep(change(1), SOON);

    const late = await call('sweep', change(2), SOON);
    expect(late.result).toMatchObject({ clusters: [], warnings: [{ message: expect.stringContaining(first.runId) }] });
    expect(metricsIn(late.logs)).toEqual({});

    policy('mode: aply');
    expect(metricsIn((await call('sweep', change(3), SOON)).logs)).toEqual({ RunErrors: 1 });
    policy('mode: apply');
    expect(statusesOf(await sweep(change(4), SOON))).toEqual({ prod: 'ok' });
  });

  test('is planned where the store cannot tell who else does', async () => {
    await aws.eks.add('prod', plane);
    aws.hook = ({ input }) => (String(input.Key).includes('runs/') ? { error: 'denied' } : undefined);
    expect(statusesOf(await sweep(change(1), SOON))).toEqual({ prod: 'ok' });
  });
});

test('a rule that does not compile stops either engine before a cluster is contacted', async () => {
  const { front } = await aws.eks.add('prod', plane);
  policy({ rules: [{ name: 'broken', resource: 'configmaps', when: 'object.(', after: '1d' }] });

  const failures = await Promise.all([call('sweep', {}), call('discover', {})]);

  for (const { error } of failures) expect(error?.errorMessage).toMatch(/\/kubesweep\/policy.*when/);
  expect(front.requests).toEqual([]);
});

test('each run notes its prefix, and whether it found the fleet paused', async () => {
  aws.ssm.put('/kubesweep/paused', 'true');
  const { runId } = await sweep();
  expect(read('prod/fleet.json')).toMatchObject({ prefix: '/kubesweep', paused: true, runId });

  aws.ssm.put('/kubesweep/paused', 'false');
  await sweep();
  expect(read('prod/fleet.json')).toMatchObject({ paused: false });
});
