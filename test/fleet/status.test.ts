import { describe, expect, test } from 'vitest';
import { evictedPod, faults, runCli, startCli, tempDir, waitFor } from '../support/index.ts';
import { useControlPlane, useLocalAws } from '../support/vitest/use.ts';
import { conditionsOf, deployment, PARAMETER_CHANGE, statusesOf, timesOf, TOPIC } from './deployment.ts';

const plane = await useControlPlane();
const aws = await useLocalAws();
const { bucket, call, env, policy, status, stored, sweep, takeAlerts } = deployment(aws);

const UNPROCESSED = 'Unknown NewObservedGenFailure';
const READY = { Ready: 'True Ready', Reachable: 'True Answered', Authorized: 'True Allowed', Swept: 'True Applied' };
const subjects = () => takeAlerts().map(({ subject }) => subject);
const generationsOf = (name: string) => `${status(name).observedGeneration}/${status(name).generation}`;

describe('conditions', () => {
  test('tell how each cluster fared, and one message names all that are not ready', async () => {
    await plane.seed([evictedPod('shop/dead')]);
    await aws.eks.add('fine', plane);
    await aws.eks.add('new', plane, { status: 'CREATING' });
    const denied = await aws.eks.add('denied', plane, { user: null });
    await aws.eks.add('silent', plane, { hook: () => ({ hang: true }) });
    await aws.eks.add('refusing', plane, {
      hook: ({ method, path }) => (method === 'DELETE' && path.includes('/pods/') ? faults.status(422) : undefined),
    });
    policy({
      overrides: [
        { match: { name: 'silent' }, limits: { requestTimeout: '200ms' } },
        { match: { name: 'refusing' }, mode: 'apply' },
      ],
    });

    const { runId, startedAt } = await sweep();

    expect(conditionsOf(status('fine'))).toEqual({ ...READY, Swept: 'True Planned' });
    expect(conditionsOf(status('denied'))).toEqual({
      Ready: 'False Denied',
      Reachable: 'True Answered',
      Authorized: 'False Denied',
      Swept: 'False Failed',
    });
    expect(conditionsOf(status('silent'))).toEqual({
      Ready: 'False Unreachable',
      Reachable: 'False Unreachable',
      Authorized: 'Unknown NotYetKnown',
      Swept: 'False Failed',
    });
    expect(conditionsOf(status('refusing'))).toEqual({ ...READY, Ready: 'False Partial', Swept: 'False Partial' });
    expect(conditionsOf(status('new')).Ready).toBe('Unknown Skipped');
    expect(status('denied')).toMatchObject({
      id: denied.arn,
      generation: 1,
      observedGeneration: 1,
      lastRun: { runId },
    });
    expect(new Set(Object.values(timesOf(status('denied'))))).toEqual(new Set([startedAt]));

    const alerts = takeAlerts();
    expect(alerts).toMatchObject([{ topicArn: TOPIC, subject: 'kubesweep: 3 not ready' }]);
    expect(alerts[0]?.message.match(/(?<=^cluster \S+\/)\w+/gm)).toEqual(['denied', 'refusing', 'silent']);
    expect(alerts[0]?.message).toMatch(/Fix: .*aws eks create-access-entry/);
  });

  test('move, and are told, only when something changed', async () => {
    const cluster = await aws.eks.add('prod', plane);
    policy('mode: apply');
    const first = await sweep();
    expect(subjects()).toEqual([]);

    cluster.user = null;
    const broke = await sweep();
    expect(subjects()).toEqual(['kubesweep: 1 not ready']);

    const again = await sweep();
    expect(subjects()).toEqual([]);
    expect(status('prod').lastRun.runId).toBe(again.runId);
    expect(timesOf(status('prod'))).toEqual({
      Reachable: first.startedAt,
      Ready: broke.startedAt,
      Authorized: broke.startedAt,
      Swept: broke.startedAt,
    });

    cluster.user = 'admin';
    await sweep();
    expect(takeAlerts()).toMatchObject([
      { subject: 'kubesweep: 1 recovered', message: expect.stringContaining(cluster.arn) },
    ]);
    expect(conditionsOf(status('prod'))).toEqual(READY);
  });

  test('a Lease that another sweep holds changes none, and wakes nobody', async () => {
    await aws.eks.add('busy', plane);
    policy({ mode: 'apply' });
    await sweep();
    await plane.seed([evictedPod('shop/dead')]);
    await plane.create({
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: { namespace: 'kube-system', name: 'kubesweep' },
      spec: { holderIdentity: 'other/run', leaseDurationSeconds: 3600 },
    });

    expect((await sweep()).status).toBe('partial');
    expect([conditionsOf(status('busy')), subjects(), await plane.names('Pod')]).toEqual([READY, [], ['shop/dead']]);
  });

  test('a narrowed run does not set Swept, and warns that Ready is still unknown', async () => {
    await aws.eks.add('prod', plane);
    policy('mode: apply');

    for (const event of [{ namespaces: ['shop'] }, { policies: ['pods'] }]) {
      const { logs } = await call('sweep', event);
      expect(conditionsOf(status('prod'))).toEqual({ ...READY, Ready: UNPROCESSED, Swept: UNPROCESSED });
      expect(logs).toContainEqual(
        expect.objectContaining({ level: 'WARN', message: expect.stringMatching(/NewObservedGenFailure.*prod/) }),
      );
    }
    expect(subjects()).toEqual([]);
  });
});

describe('generations', () => {
  test("rise only when a cluster's own effective settings change", async () => {
    for (const name of ['same', 'changed']) await aws.eks.add(name, plane);
    await aws.eks.add('undescribed', plane, { tags: { team: 'data' } });
    const overrides = 'overrides: [{ match: { tags: { team: data } }, limits: { maxChanges: 9 } }]';
    policy(`pods: { dead: { after: 2h } }\nnamespaces: { labels: { a: x, b: y } }\n${overrides}`);
    await sweep();

    policy(
      `# reordered\n${overrides}\nnamespaces: { labels: { b: y, a: x } }\npods: { enabled: true, dead: { after: 2h } }`,
    );
    aws.ssm.put('/kubesweep/clusters/changed', 'pods: { dead: { after: 3h } }');
    aws.hook = ({ input }) => (input.name === 'undescribed' ? { error: 'denied' } : undefined);
    await sweep();

    expect(['same', 'changed', 'undescribed'].map(generationsOf)).toEqual(['1/1', '2/2', '1/1']);
    expect(conditionsOf(status('undescribed')).Ready).toBe('False Denied');
  });

  test('a run that dies does not look ready for settings that it did not finish', async () => {
    const { front } = await aws.eks.add('prod', plane);
    policy('mode: apply');
    await sweep();
    policy('{ mode: apply, limits: { maxChanges: 7 } }');
    front.reset();
    front.hook = () => (status('prod').generation === 2 ? { hang: true } : undefined);

    const dying = await startCli(['apply', '--yes', '--fleet'], { env: env() });
    await waitFor(
      'the sweep to begin',
      () => status('prod').generation === 2 && front.requests.some((request) => !request.status),
    );
    dying.child.kill('SIGKILL');
    await dying.done;

    expect([generationsOf('prod'), conditionsOf(status('prod')).Ready]).toEqual(['1/2', UNPROCESSED]);
    front.hook = undefined;
    await sweep();
    expect([generationsOf('prod'), conditionsOf(status('prod'))]).toEqual(['2/2', READY]);
    expect(subjects()).toEqual([]);
  });
});

describe('a change in Parameter Store', () => {
  test('only plans, and does not make a cluster whose deletes are refused look recovered', async () => {
    await plane.seed([evictedPod('shop/dead')]);
    const { front } = await aws.eks.add('prod', plane, {
      hook: ({ method, path }) => (method === 'DELETE' && path.includes('/pods/') ? faults.status(403) : undefined),
    });
    policy('mode: apply');
    await sweep();
    expect(subjects()).toEqual(['kubesweep: 1 not ready']);

    front.reset();
    policy('{ mode: apply, limits: { maxChanges: 7 } }');
    const { clusters } = await sweep(PARAMETER_CHANGE);

    expect(clusters).toMatchObject([{ mode: 'plan', actions: [{ name: 'dead', outcome: 'planned' }] }]);
    expect(front.requests.filter(({ method }) => method !== 'GET')).toEqual([]);
    expect([conditionsOf(status('prod')).Ready, subjects()]).toEqual([UNPROCESSED, []]);

    await sweep();
    expect(subjects()).toEqual(['kubesweep: 1 recovered']);
    expect(await plane.names('Pod')).toEqual([]);
  });
});

describe('trouble with the topic or the store', () => {
  test('a message that could not be sent is sent by the next run, once', async () => {
    await aws.eks.add('fine', plane);
    await aws.eks.add('prod', plane, { user: null });
    aws.hook = ({ service }) => (service === 'sns' ? { error: 'denied' } : undefined);
    expect((await sweep()).errors).toEqual([
      { message: expect.stringContaining('cannot send the alert'), hint: expect.stringContaining('sns:Publish') },
    ]);

    aws.hook = undefined;
    await sweep();
    expect(subjects()).toEqual(['kubesweep: 1 not ready']);
    expect(status('prod').unsent).toEqual([]);
  });

  test.each(['{}', '{"schemaVersion":1,"kind":"Clu', ''])(
    'a damaged status, %j, is set aside, and the alert is sent',
    async (damaged) => {
      const cluster = await aws.eks.add('prod', plane);
      await sweep();
      const key = [...bucket().keys()].find((each) => each.includes('status/clusters/prod.')) ?? '';
      bucket().set(key, Buffer.from(damaged));
      cluster.user = null;

      const { errors, warnings } = await sweep();

      expect([errors, subjects()]).toEqual([[], ['kubesweep: 1 not ready']]);
      expect(warnings.map(({ message }) => message)).toContainEqual(expect.stringContaining('kept as damaged/status/'));
      expect(String(bucket().get(key.replace('status/', 'damaged/status/')))).toBe(damaged);
      expect(conditionsOf(status('prod')).Ready).toBe('False Denied');
    },
  );

  test('a status from a later release is left alone and reported, and decides nothing', async () => {
    for (const name of ['newer', 'fine']) await aws.eks.add(name, plane);
    await sweep();
    const key = [...bucket().keys()].find((each) => each.includes('status/clusters/newer.')) ?? '';
    bucket().set(key, Buffer.from('{"schemaVersion":2}'));
    await plane.seed([evictedPod('shop/dead')]);
    aws.ssm.put('/kubesweep/clusters/newer', 'mode: apply');
    policy('{}');

    const report = await sweep();

    expect(await plane.names('Pod')).toEqual([]);
    expect(statusesOf(report)).toEqual({ newer: 'ok', fine: 'ok' });
    expect(report).toMatchObject({
      status: 'partial',
      errors: [{ message: expect.stringContaining('status/clusters/newer.') }],
    });
    expect([status('fine').lastRun.runId, String(bucket().get(key))]).toEqual([report.runId, '{"schemaVersion":2}']);
  });

  test('a topic without a store is a warning', async () => {
    await aws.eks.add('prod', plane, { user: null });
    const { warnings } = await sweep({}, { env: { KUBESWEEP_STORE: undefined } });
    expect(warnings).toContainEqual(expect.objectContaining({ hint: 'Set KUBESWEEP_STORE.' }));
    expect([subjects(), stored('')]).toEqual([[], []]);
  });
});

describe('accounts', () => {
  test('one that cannot be entered gets a status, is told once, and is told when it recovers', async () => {
    const [open, shut] = ['222222222222', '033333333333'];
    aws.addAccount(open);
    await aws.eks.add('prod', plane, { account: shut });
    policy({ clusters: { accounts: [open, shut] } });

    await sweep();
    await sweep();
    expect(takeAlerts()).toMatchObject([
      { message: expect.stringMatching(`^account ${shut}\n.*\n  Fix: .*member-role`) },
    ]);
    expect(stored('status/')).toMatchObject([{ kind: 'Account', id: shut }]);
    expect(conditionsOf(status(shut))).toMatchObject({ Ready: 'False Denied', Authorized: 'False Denied' });

    aws.addAccount(shut);
    await sweep();
    expect(subjects()).toEqual(['kubesweep: 1 recovered']);
    expect([shut, 'prod'].map((which) => conditionsOf(status(which)).Ready)).toEqual(['True Ready', 'True Ready']);
  });

  test('our own is called that, and every region that failed is counted', async () => {
    policy({ clusters: { regions: ['us-east-1', 'eu-west-1'] } });
    aws.hook = ({ service }) => (service === 'eks' ? { error: 'denied' } : undefined);

    expect((await sweep()).status).toBe('failed');

    expect(takeAlerts()).toMatchObject([
      { message: expect.stringMatching(/^our own account\n.*eu-west-1.*and 1 more/) },
    ]);
    expect((await runCli(['status'], { env: env() })).stdout).toMatch(/^our own account +False/m);
  });
});

test('`apply --store` keeps the status of a kubeconfig context in a folder', async () => {
  const store = tempDir('store');
  await runCli(['apply', '--yes', '--store', store], { env: { KUBECONFIG: plane.kubeconfig({ name: 'kind/dev' }) } });

  const [only, ...others] = JSON.parse((await runCli(['status', '--store', store, '-o', 'json'])).stdout);

  expect([only.id, conditionsOf(only), others]).toEqual(['kind/dev', READY, []]);
});
