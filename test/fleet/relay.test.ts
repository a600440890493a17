import { randomBytes } from 'node:crypto';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { isDelete, numbered, once, outcomes } from '../apply/sandbox.ts';
import { actionsOf, fileWith, runJson } from '../cli/helpers.ts';
import { addRelay, makePrivate } from '../support/aws/relay.ts';
import { configMap, evictedPod, listen, NO_BACKOFF, runCli, runningPod, skewClock, tempDir } from '../support/index.ts';
import type { AwsFault } from '../support/index.ts';
import { useControlPlane, useLocalAws } from '../support/vitest/use.ts';
import { conditionsOf, deployment, statusesOf } from './deployment.ts';

const plane = await useControlPlane();
const aws = await useLocalAws();
const { bucket, call, env, policy, status, sweep, takeAlerts } = deployment(aws);

async function relayed(settings: object = {}, place = {}) {
  const cluster = await aws.eks.add('prod', plane, place);
  const relay = addRelay(aws, cluster);
  policy({ mode: 'apply', via: 'relay', ...settings });
  await plane.seed([evictedPod('shop/dead'), runningPod('shop/alive')]);
  return { cluster, relay, deletes: () => cluster.front.requests.filter(isDelete) };
}

/** Acts on each invocation that comes after the Lease was taken, and so on the deletes. */
function onDeletes(cluster, act: () => AwsFault | void | Promise<AwsFault | void>) {
  aws.hook = ({ service, input }) =>
    service === 'lambda' && cluster.front.requests.length > 0 && input.method === 'DELETE' ? act() : undefined;
}

describe('a cluster that only its relay can reach', () => {
  test('is swept by the function, in another account and region, and no token is logged', async () => {
    const account = '222222222222';
    aws.addAccount(account);
    const clusters = { accounts: [account], regions: ['eu-west-1'] };
    const { relay } = await relayed({ clusters }, { account, region: 'eu-west-1' });
    const report = await sweep({}, { env: { KUBESWEEP_IN_VPC: 'false' } });
    expect([report.status, await plane.names('Pod'), relay.log]).toEqual(['ok', ['shop/alive'], '']);
  });

  test('is swept under Step Functions', async () => {
    await relayed();
    const { runId, itemsKey } = (await call<{ runId: string; itemsKey: string }>('discover', {})).result!;
    await call('worker', JSON.parse(String(bucket().get(itemsKey)))[0]);
    expect((await call('summarize', { runId })).result).toMatchObject({ status: 'ok' });
    expect(await plane.names('Pod')).toEqual(['shop/alive']);
  });

  test('answers every command', async () => {
    await relayed();
    const principal = 'arn:aws:iam::111111111111:role/function';
    const commands = [
      ['survey', '--fleet'],
      ['plan', '--fleet'],
      ['doctor', '--fleet'],
      ['top', '--fleet'],
      ['diff', fileWith('{via: relay}'), fileWith('{via: relay, mode: plan}'), '--fleet'],
      ['explain', 'pod/dead', '-n', 'shop', '--cluster', 'prod'],
      ['rbac', '--cluster', 'prod'],
      ['onboard', '--cluster', 'prod', '--principal', principal, '--yes'],
      ['apply', '--cluster', 'prod', '--yes'],
    ];
    for (const args of commands) {
      aws.calls.length = 0;
      const { code, stdout, stderr } = await runCli(args, { env: aws.env });
      expect([args, code, aws.calls.some(({ action }) => action === 'Invoke')], stdout + stderr).toEqual([
        args,
        0,
        true,
      ]);
    }
    expect(await plane.names('Pod')).toEqual(['shop/alive']);
  });

  test('gets back what a run deleted', async () => {
    const rules = [{ name: 'old', resource: 'configmaps', labels: { old: 'yes' }, after: '1h', mode: 'apply' }];
    await relayed({ rules, archive: { redact: false } });
    await plane.seed([configMap('shop/settings', {}, { labels: { old: 'yes' }, created: '2h' })]);
    const options = { env: { ...aws.env, KUBESWEEP_STORE: tempDir('store') } };
    const { runId } = (await runJson(['apply', '--fleet', '--yes'], options)).json;
    expect(await plane.names('ConfigMap', 'shop')).toEqual([]);
    await runCli(['restore', '--run', runId, '--fleet', '--yes'], options);
    expect(await plane.names('ConfigMap', 'shop')).toEqual(['shop/settings']);
  });

  test('gets smaller pages where one would not fit in a reply', async () => {
    const { cluster } = await relayed();
    const noise = () => ({ annotations: { noise: randomBytes(150_000).toString('base64') } });
    await plane.seed(numbered(40).map((name) => evictedPod(`shop/${name}`, noise())));
    expect([(await sweep()).status, await plane.names('Pod')]).toEqual(['ok', ['shop/alive']]);
    const limits = cluster.front.requests
      .filter(({ url }) => url.includes('Running'))
      .map(({ query }) => query.get('limit'));
    expect(limits.slice(0, 2)).toEqual(['250', '31']);
  });

  test('is swept whole where Lambda runs only two invocations at once', async () => {
    await relayed();
    await plane.seed(numbered(60).map((name) => evictedPod(`shop/${name}`)));
    Object.assign(aws.lambda, { concurrency: 2, latencyMs: 10 });
    const report = await sweep();
    expect([report.status, await plane.names('Pod')]).toEqual(['ok', ['shop/alive']]);
    expect(report.clusters[0]!.actions.filter(({ unconfirmed }) => unconfirmed)).toEqual([]);
    expect(aws.lambda.throttled).toBeGreaterThan(0);
  });
});

describe('a write through the relay', () => {
  test('that Lambda holds up is refused, and what has changed meanwhile is seen', async () => {
    const { cluster, deletes } = await relayed();
    onDeletes(cluster, async () => {
      aws.ssm.put('/kubesweep/paused', 'true');
      await sleep(4200);
    });
    const report = await sweep();
    expect([report.status, deletes(), await plane.names('Pod')]).toEqual(['paused', [], ['shop/alive', 'shop/dead']]);
    expect(report.clusters[0]!.actions).toEqual([expect.not.objectContaining({ unconfirmed: true })]);
  });

  test.for(['10m', '-10m'] as const)('has the same deadline where our clock is off by %s', async (offset) => {
    const { cluster, deletes } = await relayed();
    let delays = 0;
    onDeletes(cluster, () => (delays++ === 0 ? { delayMs: 2200 } : undefined));
    expect(outcomes((await sweep({}, { nodeArgs: skewClock(offset) })).clusters[0]!)).toEqual({ dead: 'applied' });
    expect([delays, deletes().length]).toEqual([2, 1]);
  });

  test('whose reply is lost is unconfirmed, and is not sent again by the SDK', async () => {
    const { cluster, deletes } = await relayed();
    cluster.front.hook = once(isDelete, () => ({ after: () => plane.seed([runningPod('shop/dead')]) }));
    let sent = 0;
    onDeletes(cluster, () => (sent++ === 0 ? { reset: 'after' } : { error: 'denied' }));
    const [report] = (await sweep()).clusters;
    expect([report!.actions, sent, deletes().length]).toMatchObject([[{ outcome: 'failed', unconfirmed: true }], 2, 1]);
    expect(aws.calls.filter(({ input }) => input.attempt && input.attempt !== 'attempt=1; max=1')).toEqual([]);
  });
});

describe('what keeps us from the relay has its own fix, in a run and in doctor', () => {
  const faults = {
    'there is no relay kubesweep-relay-prod': ['kubesweep relay --cluster arn:', () => aws.lambda.clear()],
    AccessDeniedException: [
      'Allow lambda:InvokeFunction',
      () => (aws.hook = ({ service }) => (service === 'lambda' ? { error: 'denied' } : undefined)),
    ],
    'it was deployed for': ['kubesweep relay --cluster arn:', (cluster) => makePrivate(cluster, 1)],
    'the TLS handshake got no answer': [
      'no security group is at fault',
      async (cluster) => {
        const silent = await listen(createServer(() => {}));
        onTestFinished(silent.stop);
        await aws.lambda.clear();
        addRelay(aws, cluster, { port: silent.port });
      },
    ],
    TooManyRequestsException: ['quota of concurrent executions', () => (aws.lambda.concurrency = 0)],
  } as const;

  test.for(Object.entries(faults))('%s', async ([words, [fix, spoil]]) => {
    await spoil((await relayed()).cluster);
    const options = { env: aws.env, nodeArgs: NO_BACKOFF };
    const [report, doctor] = await Promise.all([sweep({}, options), runJson(['doctor', '--fleet'], options)]);
    const problem = { message: expect.stringContaining(words), hint: expect.stringContaining(fix) };
    expect(report.clusters).toMatchObject([{ status: 'failed', errors: [problem] }]);
    expect(doctor.json.checks.filter(({ result }) => result === 'failed')).toMatchObject([problem]);
  });
});

describe('a private cluster without a relay', () => {
  test.for([
    ['false', 'failed', ['shop/dead']],
    ['true', 'ok', []],
  ] as const)('where KUBESWEEP_IN_VPC is %s', async ([KUBESWEEP_IN_VPC, expected, left]) => {
    const { front } = await aws.eks.add('prod', plane, { resourcesVpcConfig: { endpointPublicAccess: false } });
    policy('mode: apply');
    await plane.seed([evictedPod('shop/dead')]);
    const report = await sweep({}, { env: { KUBESWEEP_IN_VPC } });
    expect([report.status, front.stats.connections > 0, await plane.names('Pod')]).toEqual([
      expected,
      expected === 'ok',
      left,
    ]);
    expect(takeAlerts().map(({ message }) => message.includes('kubesweep relay --cluster'))).toEqual(
      expected === 'ok' ? [] : [true],
    );
  });
});

describe('via: elsewhere', () => {
  test('is skipped by the function and by --fleet, with no alert, and swept by whoever names it', async () => {
    const { front } = await aws.eks.add('prod', plane, { resourcesVpcConfig: { endpointPublicAccess: false } });
    await plane.seed([evictedPod('shop/dead')]);
    const outside = { env: { KUBESWEEP_IN_VPC: 'false' } };
    policy('mode: apply');
    await sweep({}, outside);
    takeAlerts();

    policy('{mode: apply, via: elsewhere}');
    const report = await sweep({}, outside);
    const fleet = await runJson(['apply', '--fleet', '--yes'], { env: aws.env });
    expect([report.status, statusesOf(report), fleet.code, statusesOf(fleet.json)]).toEqual([
      'ok',
      { prod: 'skipped' },
      0,
      { prod: 'skipped' },
    ]);
    expect([takeAlerts(), front.requests, conditionsOf(status('prod')).Ready]).toEqual([[], [], 'Unknown LeftOut']);

    const runner = await runJson(['apply', '--cluster', 'prod', '--yes'], { env: env() });
    expect(actionsOf(runner.json)).toEqual(['applied Pod shop/dead']);
    await sweep({}, outside);
    expect(conditionsOf(status('prod')).Ready).toBe('True Ready');
  });

  test('does not apply to a context, but an apply whose every cluster is excluded fails', async () => {
    await plane.seed([evictedPod('shop/dead')]);
    const apply = (text: string) =>
      runCli(['apply', '--yes', '--config', fileWith(text)], { env: { KUBECONFIG: plane.kubeconfig() } });
    const excluded = await apply('clusters: {exclude: [test]}');
    expect([excluded.code, excluded.stdout]).toEqual([1, expect.stringContaining('via: elsewhere')]);
    expect([(await apply('via: elsewhere')).code, await plane.names('Pod')]).toEqual([0, []]);
  });
});
