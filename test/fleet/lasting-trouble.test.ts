import { createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { fileWith, runJson } from '../cli/helpers.ts';
import { SCHEDULED } from '../stack/events.ts';
import { childClock, evictedPod, faults, listen, NO_BACKOFF, skewClock } from '../support/index.ts';
import { useControlPlane, useLocalAws } from '../support/vitest/use.ts';
import { conditionsOf, deployment, statusesOf } from './deployment.ts';

const plane = await useControlPlane();
const aws = await useLocalAws();
const { bucket, call, env, policy, status, sweep, takeAlerts } = deployment(aws);

const alerts = () => takeAlerts().map(({ message }) => message);
const refuseAll = { hook: () => faults.status(403) };

const sweepLater = (hours: number) => sweep({}, { nodeArgs: skewClock(hours * 3_600_000) });

describe('a 401', () => {
  test('for a second and a half fails nothing', async () => {
    const { front } = await aws.eks.add('prod', plane);
    front.hook = ({ time }) => (time - front.requests[0]!.time < 1500 ? faults.status(401) : undefined);
    policy('{}');
    expect([(await sweep()).status, alerts()]).toEqual(['ok', []]);
  });

  test('after a run that was let in is first answered with advice to wait', async () => {
    const cluster = await aws.eks.add('prod', plane);
    policy('{}');
    await sweep();
    cluster.user = null;
    const first = await sweep();
    expect([first.clusters[0]!.errors[0]!.hint, ...alerts()]).toEqual(
      Array(2).fill(expect.toSatisfy((text) => text.includes('Change nothing yet') && !text.includes('delete-access'))),
    );
    await sweep();
    expect(status('prod').conditions[0]!.hint).toContain('delete-access-entry');
  });
});

describe('a reminder', () => {
  test.for([
    ['{}', [0, 0, 1, 0, 1]],
    ['alerts: {remindAfter: disabled}', [0, 0, 0, 0, 0]],
  ] as const)('of a cluster that stays not ready, under %s', async ([text, expected]) => {
    await aws.eks.add('prod', plane, refuseAll);
    policy(text);
    await sweep();
    expect(alerts()).toEqual([expect.stringContaining('Not ready at')]);
    const sent = [];
    for (const hours of [1, 23, 25, 26, 50]) {
      await sweepLater(hours);
      sent.push(alerts().filter((message) => message.includes('Still not ready')).length);
    }
    expect(sent).toEqual(expected);
  });

  test('is sent when more objects have become overdue, and not for the same ones', async () => {
    const held = (name: string) => evictedPod(`shop/${name}`, { ended: '9d', finalizers: ['example.com/hold'] });
    await aws.eks.add('prod', plane);
    policy('{}');
    await plane.seed([held('first')]);
    await sweep();
    takeAlerts();
    await plane.seed([held('second')]);
    await sweepLater(1);
    expect(alerts()).toEqual([]);
    await sweepLater(25);
    expect(alerts()).toEqual([expect.stringContaining('shop/second')]);
    await sweepLater(50);
    expect(alerts()).toEqual([]);
  });
});

describe('a failing cluster that is no longer in the fleet', () => {
  test('stops being red once it is deleted, but not while its region cannot be listed', async () => {
    const cluster = await aws.eks.add('prod', plane, refuseAll);
    policy('{}');
    await sweep();
    await aws.eks.remove(cluster);
    aws.hook = ({ service }) => (service === 'eks' ? { error: 'denied' } : undefined);
    await sweep();
    expect(conditionsOf(status('prod')).Ready).toMatch(/^False/);
    aws.hook = undefined;
    await sweep();
    expect(conditionsOf(status('prod')).Ready).toBe('Unknown LeftOut');
  });

  test("stays red where only somebody's own file leaves it out", async () => {
    await aws.eks.add('prod', plane, refuseAll);
    policy('{}');
    await sweep();
    await runJson(['apply', '--fleet', '--yes', '--config', fileWith('clusters: {exclude: [prod]}')], { env: env() });
    expect(conditionsOf(status('prod')).Ready).toMatch(/^False/);
  });

  test('stays red where it is swept through a kubeconfig', async () => {
    const arn = 'arn:aws:eks:us-east-1:111111111111:cluster/prod';
    const clusters = [{ name: arn, cluster: { server: plane.url, 'certificate-authority-data': btoa(plane.ca) } }];
    const contexts = [{ name: 'prod', context: { cluster: arn, user: 'alice' } }];
    const users = [{ name: 'alice', user: { token: plane.tokens.alice } }];
    const KUBECONFIG = fileWith(JSON.stringify({ clusters, contexts, users, 'current-context': 'prod' }));
    await runJson(['apply', '--yes'], { env: { ...env(), KUBECONFIG } });
    policy('{}');
    await sweep();
    expect(conditionsOf(status('prod')).Ready).toMatch(/^False/);
  });
});

test('a discover that is killed holds back no schedule', async () => {
  await aws.eks.add('prod', plane);
  policy('{}');
  const clock = childClock();
  aws.hook = ({ input }) => {
    if (!String(input.Key).endsWith('items.json')) return undefined;
    clock.skipToDeadline();
    clock.advance('1h');
    return { hang: true };
  };
  expect((await call('discover', SCHEDULED, { nodeArgs: clock.nodeArgs })).error).toBeDefined();
  aws.hook = undefined;
  expect([...bucket().keys()].filter((key) => key.endsWith('running.json'))).toEqual([]);
  const { itemsKey } = (await call<{ itemsKey: string }>('discover', SCHEDULED)).result!;
  expect(JSON.parse(String(bucket().get(itemsKey)))).toHaveLength(1);
});

test('a member that has our region turned off is entered through one of its own', async () => {
  const [entered, lost] = ['222222222222', '333333333333'];
  for (const account of [entered, lost]) aws.addAccount(account);
  await aws.eks.add('far', plane, { account: entered, region: 'eu-west-1' });
  aws.hook = ({ action, region }) =>
    action === 'AssumeRole' && region === aws.region
      ? { error: { code: 'RegionDisabledException', status: 403 } }
      : undefined;
  policy({ clusters: { accounts: [entered, lost], accountRegions: { [entered]: ['eu-west-1'] } } });
  const report = await sweep();
  expect(statusesOf(report)).toEqual({ far: 'ok' });
  expect(report.errors).toEqual([
    { message: expect.stringContaining(lost), hint: expect.stringContaining('clusters.accountRegions') },
  ]);
});

describe('a TLS handshake that gets no answer', () => {
  async function silentServer() {
    const clock = childClock();
    const hellos: Buffer[] = [];
    const server = createServer((socket) =>
      socket.once('data', (hello) => {
        hellos.push(hello);
        clock.advance('11s');
      }),
    );
    const { port, stop } = await listen(server);
    onTestFinished(stop);
    return { url: `https://127.0.0.1:${port}`, hellos, nodeArgs: [...clock.nodeArgs, ...NO_BACKOFF] };
  }
  const named = { message: expect.stringContaining('TLS handshake'), hint: expect.stringContaining('shortTlsHello') };

  test('from a cluster is named, and the way round makes the hello shorter', async () => {
    const { url, hellos, nodeArgs } = await silentServer();
    await aws.eks.add('prod', plane, { endpoint: url });
    policy('{}');
    expect((await sweep({}, { nodeArgs })).clusters[0]!.errors).toEqual([named]);
    await sweep({}, { nodeArgs, env: { KUBESWEEP_SHORT_TLS_HELLO: 'true' } });
    expect(hellos.at(-1)!.length).toBeLessThan(Math.min(hellos[0]!.length, 600));
  });

  test('from AWS is named', async () => {
    const { url, nodeArgs } = await silentServer();
    policy('{}');
    expect((await sweep({}, { nodeArgs, env: { AWS_ENDPOINT_URL_EKS: url } })).errors).toEqual([named]);
  });
});
