import { copyFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { DiscoverOutput, WorkerInput } from '../../lib/contract/steps.ts';
import { fileWith } from '../cli/helpers.ts';
import { SCHEDULED } from '../stack/events.ts';
import {
  builtFile,
  evictedPod,
  faults,
  node,
  runCli,
  safeEnvironment,
  skewClock,
  start,
  stuckPod,
  tempDir,
  writeKubeconfig,
} from '../support/index.ts';
import { useControlPlane, useLocalAws } from '../support/vitest/use.ts';
import { deployment, TOPIC } from './deployment.ts';

const plane = await useControlPlane();
const aws = await useLocalAws();
const { bucket, call, env, policy, status, sweep, takeAlerts } = deployment(aws);

const CHAT = 'arn:aws:sns:us-east-1:111111111111:chat';
const subjects = () => takeAlerts().map(({ subject }) => subject);
const database = (id = 'data/db-0', deleted = '1d') => stuckPod(id, { owner: 'StatefulSet', pvc: true, deleted });
const seedDatabase = () => plane.seed([node('node-1'), database(), database('data/recent', '1h')]);

/** Those in backticks, and those on a line of their own. */
const commandsIn = (message: string) =>
  [...message.matchAll(/`([^`\n]+)`|^ {2}((?:\w+=\S+ )*kubesweep .*)/gm)].map(([, inline, alone]) => inline ?? alone!);

/** Pastes commands into a shell that has credentials, and knows no region, store or prefix. */
async function paste(commands: string[], more = {}) {
  const bin = tempDir('bin');
  writeFileSync(join(bin, 'kubesweep'), `#!/bin/sh\nexec '${process.execPath}' '${builtFile('cli')}' "$@"\n`, {
    mode: 0o755,
  });
  symlinkSync(plane.programs.kubectl, join(bin, 'kubectl'));
  const own = await safeEnvironment({
    ...aws.env,
    AWS_REGION: undefined,
    PATH: bin + delimiter + process.env.PATH,
    ...more,
  });
  const outputs: string[] = [];
  for (const command of commands) {
    const { code, stdout, stderr } = await start('sh', ['-c', command], { env: own, cwd: own.HOME }).done;
    expect(code, `${command}\n${stderr}`).toBe(0);
    outputs.push(stdout);
  }
  return outputs;
}

describe('something blocked', () => {
  test('is told once, by a plan too, and only a whole run that went well says that it is over', async () => {
    await seedDatabase();
    const cluster = await aws.eks.add('prod', plane);
    policy('{}');

    const { result, logs } = await call('sweep', SCHEDULED, { nodeArgs: skewClock('-10m') });
    const [alert] = takeAlerts();
    expect([result?.status, alert?.subject]).toEqual(['ok', 'kubesweep: 1 blocked']);
    expect(alert?.message).toMatch(/- Pod data\/db-0, .*MayStillRun.*\n +Next: .*taint node node-1/);
    expect(alert?.message).not.toContain('recent');
    expect(logs.filter(({ message }) => message === 'blocked')).toMatchObject([
      { level: 'WARN', count: 2, overdue: 1, objects: [{ name: 'db-0', hint: expect.stringContaining('taint') }] },
    ]);

    await sweep({ namespaces: ['shop'] });
    cluster.front.hook = ({ path }) => (path.includes('/pods') ? faults.status(400) : undefined);
    await sweep();
    cluster.front.hook = undefined;
    await sweep();
    expect(subjects()).toEqual(['kubesweep: 1 not ready', 'kubesweep: 1 recovered']);

    await plane.kubectl(['delete', 'pod', 'db-0', '-n', 'data', '--force', '--grace-period=0']);
    await sweep();
    expect(subjects()).toEqual(['kubesweep: 1 unblocked']);
    expect(status('prod')).toMatchObject({ schemaVersion: 1, blocked: { count: 1, overdue: 0 } });
  });

  test('is told under Step Functions, even where the list of actions was cut to leave it out', async () => {
    await Promise.all([seedDatabase(), plane.seed([evictedPod('shop/dead')])]);
    for (const name of ['loud', 'quiet']) await aws.eks.add(name, plane);
    policy({ overrides: [{ match: { name: 'quiet' }, alerts: { blockedFor: 'disabled' } }] });
    const { runId, itemsKey } = (await call<DiscoverOutput>('discover', SCHEDULED)).result!;
    const items: WorkerInput[] = JSON.parse(String(bucket().get(itemsKey)));
    // A worker's share of the actions goes by the size of the fleet.
    for (const { index } of items) {
      const key = `prod/runs/${runId}/clusters/${index}.json`;
      bucket().set(key, Buffer.from(JSON.stringify({ ...JSON.parse(String(bucket().get(key))), fleetSize: 50_000 })));
    }
    await Promise.all(items.map((item) => call('worker', item)));
    const { result } = await call<{ key: string }>('summarize', { runId });

    expect(JSON.parse(String(bucket().get(result!.key))).clusters[0].actions).toMatchObject([{ name: 'dead' }]);
    expect(takeAlerts()).toMatchObject([
      { subject: 'kubesweep: 1 blocked', message: expect.stringMatching(/cluster\/loud\n.*\n.*data\/db-0/) },
    ]);
  });
});

describe('the commands in an alert', () => {
  test.each([TOPIC, CHAT])('to %s run as printed, on the cluster that it names', async (topic) => {
    await plane.seed([
      node('ip-1.ec2.internal'),
      stuckPod('data/db.example.com', { pvc: true, deleted: '1d', node: 'ip-1.ec2.internal' }),
      evictedPod('shop/dead'),
    ]);
    const { arn } = await aws.eks.add('prod', plane);
    aws.ssm.put('/team/policy', 'mode: apply');
    const { runId } = await sweep({}, { env: { KUBESWEEP_SSM_PREFIX: '/team', KUBESWEEP_CHAT_TOPIC_ARN: CHAT } });
    const { message } = takeAlerts().find(({ topicArn }) => topicArn === topic)!;
    const [taint, explain, addContext, ...footer] = commandsIn(
      topic === CHAT ? JSON.parse(message).content.description : message,
    );

    expect(addContext).toBe('aws eks update-kubeconfig --region us-east-1 --name prod');
    // What that command writes, behind a current context that is some other cluster.
    const KUBECONFIG = writeKubeconfig([
      { name: 'other', server: plane, token: 'unknown' },
      { name: arn, server: plane, token: plane.tokens.admin },
    ]);
    expect(await paste([explain!, taint!, ...footer], { KUBECONFIG })).toEqual([
      expect.stringContaining('data/db.example.com in prod is blocked'),
      expect.stringContaining('node/ip-1.ec2.internal tainted'),
      expect.stringMatching(/ago +1 applied +1 +Ready[^]*blocked for 6h or more: Pod data\/db.example.com/),
      expect.stringContaining(runId),
      'Paused: /team/paused is true.\n',
    ]);
  });

  test('of the CLI name its files and context, however those are spelt, and mend missing rights', async () => {
    const context = "it's $HOME; @here";
    const sweeper = { clientCertificate: await plane.issueClientCertificate('cron', ['kubesweep']) };
    const kubeconfigOf = (user: object) => writeKubeconfig([{ name: context, server: plane, ...user }]);
    const KUBECONFIG = kubeconfigOf(sweeper);
    const args = ['apply', '--yes', '--store', 'my store', '--config', fileWith('{}', 'a policy.yaml')];
    const options = { cwd: tempDir('cron'), env: { ...aws.env, KUBECONFIG, KUBESWEEP_TOPIC_ARN: TOPIC } };
    await runCli(args, options);
    const [alert] = takeAlerts();
    expect(alert).toMatchObject({
      subject: 'kubesweep: 1 not ready',
      message: expect.stringContaining('No pause binds'),
    });

    const asUser = (user: object) => copyFileSync(kubeconfigOf(user), KUBECONFIG);
    asUser({ token: plane.tokens.admin });
    expect(await paste(commandsIn(alert!.message))).toEqual([
      expect.stringContaining('clusterrolebinding'),
      expect.stringContaining(context),
      expect.stringContaining('forbidden'),
    ]);
    asUser(sweeper);
    await runCli(args, options);
    expect(subjects()).toEqual(['kubesweep: 1 recovered']);
  });
});

test('a topic that hangs until the run is over does not have the other told twice, and is told later', async () => {
  await aws.eks.add('prod', plane, { user: null });
  policy('{}');
  const options = { env: { KUBESWEEP_CHAT_TOPIC_ARN: CHAT } };
  aws.hook = ({ input }) => (input.TopicArn === CHAT ? { hang: true } : undefined);
  await call('sweep', {}, { ...options, timeoutMs: 12_000 });
  aws.hook = undefined;
  // The claim of the run that hung has lapsed by then.
  await sweep({}, { ...options, nodeArgs: skewClock('6m') });

  expect(takeAlerts().map(({ topicArn }) => topicArn)).toEqual([TOPIC, CHAT]);
  expect(status('prod').unsent).toEqual([]);
});

test('a parameter is no stray once the CLI has swept a cluster of that name into the store', async () => {
  await aws.eks.add('prod', plane);
  policy('{}');
  for (const name of ['on-prem', 'typo']) aws.ssm.put(`/kubesweep/clusters/${name}`, 'limits: { maxChanges: 7 }');
  const strays = async () =>
    (await sweep()).warnings.flatMap(({ message }) => message.match(/[\w-]+(?= is for a)/) ?? []);
  expect(await strays()).toEqual(['on-prem', 'typo']);

  await runCli(['apply', '--yes', '--ssm', '/kubesweep'], {
    env: { ...env(), KUBECONFIG: plane.kubeconfig({ name: 'on-prem' }) },
  });

  expect(await strays()).toEqual(['typo']);
});

test('a scheduled plan logs totals and a sample; a plan that was asked for, and an apply, log every change', async () => {
  const names = ['a', 'b', 'c', 'd', 'e'];
  await plane.seed([...names.map((name) => evictedPod(`shop/${name}`)), stuckPod('shop/stuck')]);
  await aws.eks.add('prod', plane);
  const logged = async (event: unknown) => {
    const { logs } = await call('sweep', event);
    const changes = logs.filter(({ message }) => message === 'change').map(({ name }) => String(name));
    return { changes: changes.toSorted(), ...logs.find(({ message }) => message === 'cluster swept') };
  };

  policy('mode: plan');
  expect(await logged(SCHEDULED)).toMatchObject({
    changes: [expect.any(String), expect.any(String), 'stuck'],
    totals: { planned: 6 },
    notLogged: 3,
  });
  expect((await logged({ mode: 'plan' })).changes).toEqual([...names, 'stuck']);
  policy('mode: apply');
  expect((await logged(SCHEDULED)).changes).toEqual([...names, 'stuck']);
});
