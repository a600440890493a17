import { beforeEach, describe, expect, test } from 'vitest';
import type { Report } from '../../lib/contract/report.ts';
import { evictedPod, freePort, invoke, runningPod, stuckPod } from '../support/index.ts';
import { useControlPlane, useLocalAws } from '../support/vitest/use.ts';
import { outcomesOf, several } from '../sweep/run.ts';

// No Knative here, so every `ok` also shows that a cluster without it is normal.
const [plane, aws] = await Promise.all([useControlPlane(), useLocalAws()]);

const ALL = ['kube-system/dead', 'shop/dead', 'shop/running'];
beforeEach(() => plane.seed([evictedPod('kube-system/dead'), evictedPod('shop/dead'), runningPod('shop/running')]));

const run = (event?: unknown, env = {}) => invoke<Report>('sweep', event, { env: { ...aws.env, ...env } });
const setPolicy = (policy: object) => aws.ssm.put('/kubesweep/policy', JSON.stringify(policy));
const byName = <T>(report: Report | undefined, pick: (cluster: Report['clusters'][number]) => T) =>
  Object.fromEntries(report?.clusters.map((cluster) => [cluster.name, pick(cluster)]) ?? []);
const candidates = (report?: Report) => byName(report, (cluster) => Object.keys(outcomesOf(cluster)).toSorted());
const nowhere = async () => `https://127.0.0.1:${await freePort()}`;

const envelope = (source: string, type: string, detail: unknown) => ({
  version: '0',
  id: '53dc4d37-cffa-4f76-80c9-8b7d4a4d2eaa',
  'detail-type': type,
  source,
  account: aws.account,
  time: '2025-06-01T12:00:00Z',
  region: aws.region,
  resources: [],
  detail,
});

describe('events', () => {
  test.each([
    ['an EventBridge rule', envelope('aws.events', 'Scheduled Event', {}), ['shop/running']],
    ['Scheduler', envelope('aws.scheduler', 'Scheduled Event', '{}'), ['shop/running']],
    ['nothing', undefined, ['shop/running']],
    ['one namespace', { mode: 'apply', namespaces: ['shop'] }, ['kube-system/dead', 'shop/running']],
    ['other policies', { policies: ['revisions', 'nodes'] }, ALL],
  ])('under a policy that applies, %s leaves the right pods', async (_, event, left) => {
    setPolicy({ mode: 'apply' });
    await aws.eks.add('prod', plane);
    const { result, error } = await run(event);
    expect(error).toBeUndefined();
    expect(result).toMatchObject({ status: 'ok', errors: [], clusters: [{ mode: 'apply', warnings: [] }] });
    expect(await plane.names('Pod')).toEqual(left);
  });

  test.each([
    ['an event that asks for a plan', { mode: 'apply' }, { mode: 'plan' }],
    ['a Parameter Store change', { mode: 'apply' }, envelope('aws.ssm', 'Parameter Store Change', { name: '/x' })],
    ['a policy without a mode', {}, {}],
  ])('%s only plans', async (_, policy, event) => {
    setPolicy(policy);
    const { front } = await aws.eks.add('prod', plane);
    expect(byName((await run(event)).result, outcomesOf)).toEqual({
      prod: { 'kube-system/dead': 'planned Evicted', 'shop/dead': 'planned Evicted' },
    });
    expect(new Set(front.requests.map(({ method }) => method))).toEqual(new Set(['GET']));
  });

  test('clusters are chosen by name or ARN, and no other is contacted', async () => {
    const [, b, c] = await Promise.all(['a', 'b', 'c'].map((name) => aws.eks.add(name, plane)));
    expect(Object.keys(candidates((await run({ clusters: ['a', b!.arn] })).result))).toEqual(['a', 'b']);
    expect(c!.front.requests).toEqual([]);
  });

  const APPLY = { mode: 'apply' };
  test.each([
    ['an unknown key', APPLY, { namespace: ['shop'] }, /event\.namespace\b.*namespaces/s],
    ['an unknown policy', APPLY, { policies: ['pod'] }, /event\.policies\[0\].*pods/s],
    ['apply where no cluster applies', {}, APPLY, /event\.mode.*mode: apply/s],
    [
      'a cluster outside the fleet',
      { ...APPLY, clusters: { exclude: ['prod'] } },
      { clusters: ['prod'] },
      /prod is not in the fleet/,
    ],
    [
      'a name that two clusters have',
      { ...APPLY, clusters: { regions: ['us-east-1', 'eu-west-1'] } },
      { clusters: ['prod'] },
      /several clusters.*eu-west-1.*us-east-1/s,
    ],
    [
      'a misspelt policy',
      { ...APPLY, namespaces: { exclud: ['shop'] } },
      {},
      /\/kubesweep\/policy.*namespaces\.exclud\b.*exclude/s,
    ],
  ])('%s stops the run before any cluster is contacted', async (_, policy, event, message) => {
    setPolicy(policy);
    const clusters = [await aws.eks.add('prod', plane), await aws.eks.add('prod', plane, { region: 'eu-west-1' })];
    expect((await run(event)).error?.errorMessage).toMatch(message);
    expect(clusters.flatMap(({ front }) => front.requests)).toEqual([]);
  });
});

describe('Parameter Store', () => {
  test('the policy, overrides and cluster parameters are layered, from paged and encrypted parameters', async () => {
    const policy = {
      namespaces: { exclude: ['kube-system'] },
      overrides: [
        { match: { name: 'slow-*' }, pods: { dead: { after: '1d' } } },
        { match: { tags: { env: 'dev' } }, pods: { dead: { after: '2h' } } },
      ],
    };
    const put = (name: string, value: string) => aws.ssm.put(`/team/sweep/${name}`, value, { type: 'SecureString' });
    several(12, (n) => put(`clusters/absent-${n}`, 'mode: plan'));
    put('policy', JSON.stringify(policy));
    put('paused', 'false');
    put('clusters/slow-own', 'pods: { dead: { after: 1w } }');
    put(`clusters/${aws.account}/${aws.region}/slow-own`, 'pods: { dead: { after: 1m } }');
    put('clusters/shy', 'namespaces: { exclude: [shop] }');
    await Promise.all(['plain', 'slow-a', 'slow-own', 'shy'].map((name) => aws.eks.add(name, plane)));
    await aws.eks.add('slow-dev', plane, { tags: { env: 'dev' } });

    const { result } = await run({}, { KUBESWEEP_SSM_PREFIX: '/team/sweep' });
    expect(candidates(result)).toEqual({
      plain: ['shop/dead'],
      'slow-a': [],
      'slow-dev': ['shop/dead'],
      'slow-own': ['shop/dead'],
      shy: [],
    });
    expect(new Set(result?.warnings.map(({ message }) => /absent-\d+/.exec(message)?.[0]))).toEqual(
      new Set(several(12, (n) => `absent-${n}`)),
    );
  });

  test("a cluster's own mode wins over the policy's", async () => {
    setPolicy({ mode: 'apply' });
    aws.ssm.put('/kubesweep/clusters/prod', 'mode: plan');
    await aws.eks.add('prod', plane);
    expect((await run()).result?.clusters).toMatchObject([{ mode: 'plan', totals: { planned: 2 } }]);
    expect(await plane.names('Pod')).toEqual(ALL);
  });

  test('without a policy every cluster only plans, and the report says why', async () => {
    aws.ssm.put('/kubesweep/clusters/prod', 'mode: apply');
    await aws.eks.add('prod', plane);
    expect((await run()).result).toMatchObject({
      warnings: [{ message: expect.stringContaining('/kubesweep/policy does not exist') }],
      clusters: [{ mode: 'plan', totals: { planned: 2 } }],
    });
    expect(await plane.names('Pod')).toEqual(ALL);
  });

  test('paused stops a run before it contacts a cluster', async () => {
    setPolicy({ mode: 'apply' });
    aws.ssm.put('/kubesweep/paused', 'true');
    const { front } = await aws.eks.add('prod', plane);
    expect((await run()).result?.status).toBe('paused');
    expect(front.requests).toEqual([]);
  });

  test('a parameter of an unknown name stops the run', async () => {
    setPolicy({ mode: 'apply' });
    aws.ssm.put('/kubesweep/pause', 'true');
    await aws.eks.add('prod', plane);
    expect((await run()).error?.errorMessage).toMatch(/\/kubesweep\/pause:.*\/kubesweep\/paused/);
    expect(await plane.names('Pod')).toEqual(ALL);
  });
});

describe('the fleet', () => {
  test('is filtered by name and by all of the tags', async () => {
    const tags = { sweep: 'yes', team: 'a' };
    setPolicy({ clusters: { include: ['prod-*'], exclude: ['*-pci'], tags } });
    await Promise.all(['prod-1', 'prod-2', 'prod-pci', 'dev'].map((name) => aws.eks.add(name, plane, { tags })));
    await aws.eks.add('prod-half', plane, { tags: { sweep: 'yes' } });
    expect(Object.keys(candidates((await run()).result))).toEqual(['prod-1', 'prod-2']);
  });

  test('a cluster that cannot be reached is reported while the others are swept', async () => {
    setPolicy({ mode: 'apply' });
    await aws.eks.add('down', plane, { endpoint: await nowhere() });
    await aws.eks.add('leaving', plane, { endpoint: await nowhere(), status: 'DELETING' });
    await aws.eks.add('up', plane);
    expect((await run()).result).toMatchObject({
      status: 'partial',
      clusters: [
        { name: 'down', status: 'failed', errors: [{ message: expect.stringMatching(/refused/i) }] },
        { name: 'leaving', status: 'skipped', reason: expect.stringMatching(/delet/i), errors: [] },
        { name: 'up', status: 'ok' },
      ],
    });
    expect(await plane.names('Pod')).toEqual(['shop/running']);
  });

  test('an override widens the scope from kube-system to everything while a cluster is being deleted', async () => {
    setPolicy({
      mode: 'apply',
      namespaces: { include: ['kube-system'] },
      overrides: [{ match: { status: 'DELETING' }, namespaces: { include: ['*'] } }],
    });
    const cluster = await aws.eks.add('shoot', plane);
    await run();
    expect(await plane.names('Pod')).toEqual(['shop/dead', 'shop/running']);
    cluster.status = 'DELETING';
    await run();
    expect(await plane.names('Pod')).toEqual(['shop/running']);
  });
});

test('the report and one JSON log line tell each change, and neither holds a token', async () => {
  const stuck = stuckPod('shop/stuck');
  await plane.seed([stuck]);
  setPolicy({ mode: 'apply' });
  const { arn } = await aws.eks.add('prod', plane);
  await aws.eks.add('denied', plane, { user: null });
  const { result, logs, stdout, stderr } = await run({}, { POWERTOOLS_LOG_LEVEL: 'DEBUG' });

  const action = {
    policy: 'pods',
    kind: 'Pod',
    namespace: 'shop',
    name: 'stuck',
    uid: stuck.metadata.uid,
    action: 'forceDelete',
    reason: 'StuckTerminating',
    outcome: 'applied',
  };
  expect(result).toMatchObject({
    schemaVersion: 1,
    totals: { planned: 0, applied: 3, gone: 0, changed: 0, deferred: 0, blocked: 0, failed: 0 },
    clusters: [
      { name: 'denied', status: 'failed' },
      { name: 'prod', arn, kept: { NotEnded: 1 }, actions: expect.arrayContaining([expect.objectContaining(action)]) },
    ],
  });
  const changes = logs.filter(({ message }) => message === 'change') as { namespace: string; name: string }[];
  expect(changes.map(({ namespace, name }) => `${namespace}/${name}`).toSorted()).toEqual([
    'kube-system/dead',
    'shop/dead',
    'shop/stuck',
  ]);
  expect(changes).toContainEqual(expect.objectContaining({ ...action, cluster: arn, runId: result?.runId }));
  expect(stdout.split('\n').filter((line) => line && !line.startsWith('{'))).toEqual([]);

  expect(aws.eks.tokens.size).toBeGreaterThan(1);
  const secrets = [...aws.eks.tokens, 'k8s-aws-v1.', 'X-Amz-Signature', aws.env.AWS_SECRET_ACCESS_KEY!];
  expect(secrets.filter((secret) => (stdout + stderr + JSON.stringify(result)).includes(secret))).toEqual([]);
});
