import { describe, expect, test } from 'vitest';
import type { Report } from '../../lib/contract/report.ts';
import type { DiscoverOutput, SummarizeOutput, WorkerInput, WorkerOutput } from '../../lib/contract/steps.ts';
import { conditionsOf, deployment, PARAMETER_CHANGE, statusesOf } from '../fleet/deployment.ts';
import { metricsIn } from '../fleet/metrics.ts';
import { evictedPod, runningPod, skewClock } from '../support/index.ts';
import { useControlPlane, useLocalAws } from '../support/vitest/use.ts';

const plane = await useControlPlane();
const aws = await useLocalAws();
const { bucket, call, policy, status, stored, takeAlerts } = deployment(aws);

describe('metrics and log lines', () => {
  test('count changes by policy and outcome, in the same series however large the fleet', async () => {
    await plane.seed([evictedPod('shop/dead'), evictedPod('shop/held', { finalizers: ['example.com/hold'] })]);
    const { arn } = await aws.eks.add('prod', plane);
    const denied = await aws.eks.add('denied', plane, { user: null });
    policy('mode: apply');

    const small = await call('sweep', {}, { env: { KUBESWEEP_STACK: 'blue' } });

    const series = metricsIn(small.logs, 'blue');
    expect(series).toEqual({
      Sweeps: 1,
      Clusters: 2,
      FailedClusters: 1,
      RunErrors: 0,
      Duration: small.result?.durationMs,
      'Changes Outcome=applied Policy=pods': 1,
      'Changes Outcome=blocked Policy=pods': 1,
    });
    const runId = small.result?.runId;
    for (const line of [
      { message: 'change', cluster: arn, namespace: 'shop', name: 'dead', reason: 'Evicted', outcome: 'applied' },
      { message: 'cluster swept', cluster: arn, mode: 'apply', status: 'ok' },
      { level: 'ERROR', cluster: denied.arn, hint: expect.stringContaining('create-access-entry') },
      { message: 'run finished', status: 'partial', clusters: 2 },
    ])
      expect(small.logs).toContainEqual(expect.objectContaining({ ...line, runId, service: 'blue' }));
    expect([...aws.eks.tokens].filter((token) => (small.stdout + small.stderr).includes(token))).toEqual([]);

    await plane.seed([evictedPod('shop/dead')]);
    for (let n = 0; n < 12; n++) await aws.eks.add(`more-${n}`, plane, { user: null });
    const large = await call('sweep');
    expect(metricsIn(large.logs)).toEqual({
      ...series,
      Clusters: 14,
      FailedClusters: 13,
      Duration: large.result?.durationMs,
    });
  });

  test('add two series for each cluster when asked, and do not count a narrowed run as a sweep', async () => {
    const fine = await aws.eks.add('fine', plane);
    const denied = await aws.eks.add('denied', plane, { user: null });

    const { logs } = await call('sweep', PARAMETER_CHANGE, { env: { KUBESWEEP_CLUSTER_METRICS: 'true' } });

    expect(metricsIn(logs)).toMatchObject({
      Sweeps: 0,
      RunErrors: 0,
      FailedClusters: 1,
      [`ClusterFailed Cluster=${fine.arn}`]: 0,
      [`ClusterChanges Cluster=${fine.arn}`]: 0,
      [`ClusterFailed Cluster=${denied.arn}`]: 1,
    });
  });

  test('do not clear the alarm for failed clusters from a run that left them out', async () => {
    await aws.eks.add('fine', plane);
    await aws.eks.add('denied', plane, { user: null });

    const { result, logs } = await call('sweep', { clusters: ['fine'] });

    expect(metricsIn(logs)).toEqual({ Sweeps: 0, Duration: result?.durationMs });
    expect(conditionsOf(status('fine')).Swept).toBe('True Planned');
  });

  test('count no sweep for an empty fleet, and clear no alarm where the search failed', async () => {
    const Duration = expect.any(Number);
    const empty = await call('sweep');
    expect(metricsIn(empty.logs)).toEqual({ Sweeps: 0, Clusters: 0, FailedClusters: 0, RunErrors: 0, Duration });

    aws.hook = ({ service }) => (service === 'eks' ? { error: 'denied' } : undefined);
    const denied = await call('sweep');
    expect(metricsIn(denied.logs)).toEqual({ Sweeps: 0, Clusters: 0, RunErrors: 1, Duration });
  });

  test('a broken edit raises the alarm at once, and names its place', async () => {
    const { front } = await aws.eks.add('prod', plane);
    policy('pods: { dead: { afterr: 1h } }');

    const { error, logs } = await call('sweep', PARAMETER_CHANGE);

    expect(error?.errorMessage).toMatch(/\/kubesweep\/policy.*afterr/);
    expect(metricsIn(logs)).toEqual({ RunErrors: 1 });
    expect(front.requests).toEqual([]);
  });
});

describe('Step Functions', () => {
  const read = (key: string): unknown => JSON.parse(String(bucket().get(key)));

  async function discover(event: unknown = {}) {
    const { result, error } = await call<DiscoverOutput>('discover', event);
    if (!result) throw new Error(error?.errorMessage);
    return { output: result, runId: result.runId, items: read(result.itemsKey) as WorkerInput[] };
  }

  async function summarize(runId: string) {
    const { result, error, logs } = await call<SummarizeOutput>('summarize', { runId });
    if (!result) throw new Error(error?.errorMessage);
    return { output: result, report: read(result.key) as Report, logs };
  }

  test('gives the report, the alert and the metrics that one invocation gives, through small payloads', async () => {
    await plane.seed([evictedPod('shop/dead', { ended: '30d' }), runningPod('shop/alive')]);
    aws.addAccount('222222222222');
    await aws.eks.add('prod', plane, { account: '222222222222', region: 'eu-west-1' });
    await aws.eks.add('denied', plane, { user: null });
    await aws.eks.add('new', plane, { status: 'CREATING' });
    await aws.eks.add('undescribed', plane);
    aws.hook = ({ input }) => (input.name === 'undescribed' ? { error: 'denied' } : undefined);
    policy({
      clusters: { accounts: [aws.account, '222222222222', '333333333333'], regions: ['us-east-1', 'eu-west-1'] },
    });
    const single = await call('sweep');
    const [singleAlert] = takeAlerts();
    bucket().clear();

    const { output, runId, items } = await discover();
    const workers = await Promise.all(items.map((item) => call<WorkerOutput>('worker', item)));
    expect(takeAlerts()).toEqual([]);
    const summary = await summarize(runId);

    expect(statusesOf(summary.report)).toEqual({ denied: 'failed', new: 'skipped', prod: 'ok', undescribed: 'failed' });
    expect(summary.report).toEqual({
      ...single.result,
      runId,
      startedAt: expect.any(String),
      durationMs: expect.any(Number),
    });
    expect(stored('reports/')).toEqual([summary.report]);
    expect(metricsIn(summary.logs)).toEqual({ ...metricsIn(single.logs), Duration: summary.report.durationMs });
    expect(workers.map(({ logs }) => metricsIn(logs))).toEqual([{}, {}, {}, {}]);
    const timeless = (text = '') => text.replaceAll(/\d[\d-]+T[\d:.]+Z(-\w+)?/g, '');
    expect(takeAlerts().map(({ message }) => timeless(message))).toEqual([timeless(singleAlert?.message)]);

    expect(output).toEqual({ runId, bucket: 'archive', itemsKey: `prod/runs/${runId}/items.json` });
    expect(items).toEqual([0, 1, 2, 3].map((index) => ({ runId, index })));
    expect(workers.map(({ result }) => result)).toEqual(
      items.map(({ index }) => ({ key: `prod/runs/${runId}/results/${index}.json` })),
    );
    expect(summary.output).toEqual({
      runId,
      status: 'partial',
      totals: summary.report.totals,
      key: expect.any(String),
    });
    const written = [...bucket().values()].join('\n');
    expect([...aws.eks.tokens, 'session+/'].filter((secret) => written.includes(secret))).toEqual([]);
  });

  test('a worker that fails, or never reports, fails only its own cluster', async () => {
    await plane.seed([evictedPod('shop/dead'), runningPod('shop/alive')]);
    for (const name of ['a-fine', 'b-unstored', 'c-lost']) await aws.eks.add(name, plane);
    policy('mode: apply');
    const { runId, items } = await discover();
    expect(conditionsOf(status('a-fine')).Ready).toBe('Unknown NewObservedGenFailure');
    aws.hook = ({ action, input }) =>
      action === 'PutObject' && String(input.Key).endsWith('results/1.json') ? { error: 'denied' } : undefined;

    await call('worker', items[0]);
    expect((await call('worker', items[1])).error?.errorMessage).toContain('results/1.json');
    const { report } = await summarize(runId);

    expect(await plane.names('Pod')).toEqual(['shop/alive']);
    expect([report.status, statusesOf(report)]).toEqual([
      'partial',
      { 'a-fine': 'ok', 'b-unstored': 'failed', 'c-lost': 'failed' },
    ]);
    expect(report.clusters[2]?.errors).toMatchObject([
      { message: expect.stringContaining('its worker failed or timed out') },
    ]);
    expect(['a-fine', 'c-lost'].map((name) => conditionsOf(status(name)).Ready)).toEqual([
      'True Ready',
      'False Failed',
    ]);

    // The state machine tries a step again after a fault of Lambda's own.
    await summarize(runId);
    expect(takeAlerts()).toMatchObject([{ subject: 'kubesweep: 2 not ready' }]);
  });

  test('a worker takes the chosen cluster with its own settings, where another has the same name', async () => {
    const other = await aws.eks.add('prod', plane, { region: 'eu-west-1' });
    const { arn } = await aws.eks.add('prod', plane);
    policy({ clusters: { regions: ['eu-west-1', 'us-east-1'] } });
    aws.ssm.put('/kubesweep/clusters/111111111111/us-east-1/prod', 'mode: apply');
    const { runId, items } = await discover({ clusters: [arn] });

    await call('worker', items[0]);

    expect((await summarize(runId)).report.clusters).toMatchObject([{ arn, mode: 'apply', status: 'ok' }]);
    expect(other.front.requests).toEqual([]);
  });

  test('the report says why the Map failed', async () => {
    const { output } = await discover();
    const error = { Error: 'States.ItemReaderFailed', Cause: 'Access Denied' };

    const { result } = await call<SummarizeOutput>('summarize', { ...output, error });

    expect(read(result!.key)).toMatchObject({
      errors: [{ message: "the state machine's Map failed: States.ItemReaderFailed: Access Denied" }],
    });
  });

  test('a pause stops the workers of a run under way, and the next run looks for no cluster', async () => {
    const { front } = await aws.eks.add('prod', plane);
    policy('mode: apply');
    const { runId, items } = await discover();
    aws.ssm.put('/kubesweep/paused', 'true');

    await call('worker', items[0]);
    const { report, logs } = await summarize(runId);

    expect([report.status, statusesOf(report)]).toEqual(['paused', { prod: 'paused' }]);
    expect(metricsIn(logs)).toEqual({ Sweeps: 0, Duration: report.durationMs });
    const next = await discover();
    expect([next.items, (await summarize(next.runId)).output.status]).toEqual([[], 'paused']);
    expect([front.requests, takeAlerts()]).toEqual([[], []]);
  });

  test('a worker takes only a cluster of a recent run', async () => {
    const { front } = await aws.eks.add('prod', plane);
    policy('mode: apply');
    const { runId } = await discover();

    const refusals = await Promise.all([
      call('worker', {}),
      call('worker', { runId, index: 1 }),
      call('worker', { runId: '20240101T000000Z-00000000', index: 0 }),
      call('worker', { runId, index: 0 }, { nodeArgs: skewClock('7h') }),
      call('discover', {}, { env: { KUBESWEEP_STORE: undefined } }),
    ]);

    expect(refusals.map(({ error }) => error?.errorMessage)).toEqual(
      [
        'start the state machine',
        'no cluster at index 1',
        'is not in s3://archive',
        'is too old',
        'needs a store in S3',
      ].map((words) => expect.stringContaining(words)),
    );
    expect(front.requests).toEqual([]);
  });
});
