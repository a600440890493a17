import { describe, expect, onTestFinished, test } from 'vitest';
import type { Report } from '../../lib/contract/report.ts';
import {
  evictedPod,
  invoke,
  runCli,
  runningPod,
  skewClock,
  startConnectProxy,
  startControlPlane,
  startLocalAws,
  UNROUTABLE_DOMAIN,
  writeKubeconfig,
} from '../support/index.ts';
import { useControlPlane, useLocalAws } from '../support/vitest/use.ts';
import { deployment, statusesOf } from './deployment.ts';

const plane = await useControlPlane({ knative: true });
const aws = await useLocalAws();
const { call, policy, sweep } = deployment(aws);

const [HOME, ZERO, THIRD] = ['111111111111', '012345670123', '333333333333'];
const REGIONS = ['us-east-1', 'eu-west-1'];
const callsOf = (action: string) => aws.calls.filter((made) => made.action === action);
const arnsOf = ({ clusters }: Report) => clusters.map(({ arn }) => arn);

describe('accounts and regions', () => {
  test('sweeps six clusters of one name in three accounts and two regions, each with its own settings', async () => {
    const other = await startControlPlane();
    onTestFinished(() => other.stop());
    await plane.seed([evictedPod('shop/dead'), runningPod('shop/alive')]);
    await other.seed([evictedPod('bank/dead'), runningPod('bank/alive')]);
    for (const account of [ZERO, THIRD]) aws.addAccount(account, { roleName: 'janitor', externalId: 'ours-42' });
    const fleet = [];
    for (const account of [ZERO, HOME, THIRD]) {
      for (const region of REGIONS) {
        const isOther = account === ZERO && region === 'eu-west-1';
        fleet.push(await aws.eks.add('prod', isOther ? other : plane, { account, region }));
      }
    }
    policy(
      `clusters: { accounts: [${HOME}, ${ZERO}, ${THIRD}], regions: [${REGIONS.join()}], roleName: janitor, externalId: ours-42 }`,
    );
    aws.ssm.put(`/kubesweep/clusters/${ZERO}/eu-west-1/prod`, 'mode: apply');

    const report = await sweep();

    const seen = report.clusters.map(({ arn, mode, actions }) => [
      arn,
      [mode, ...actions.map(({ namespace, name }) => `${namespace}/${name}`)],
    ]);
    expect(Object.fromEntries(seen)).toEqual({
      ...Object.fromEntries(fleet.map(({ arn }) => [arn, ['plan', 'shop/dead']])),
      [`arn:aws:eks:eu-west-1:${ZERO}:cluster/prod`]: ['apply', 'bank/dead'],
    });
    expect(report).toMatchObject({ status: 'ok', errors: [], warnings: [] });
    expect(await other.names('Pod')).toEqual(['bank/alive']);
    expect(await plane.names('Pod')).toEqual(['shop/alive', 'shop/dead']);
    expect(
      callsOf('AssumeRole')
        .map(({ input }) => String(input.RoleArn))
        .toSorted(),
    ).toEqual([`arn:aws:iam::${ZERO}:role/janitor`, `arn:aws:iam::${THIRD}:role/janitor`]);
    expect(fleet.flatMap(({ refusals }) => refusals)).toEqual([]);
  });

  test('takes only the active accounts of an organization, from every page', async () => {
    const states = {
      [ZERO]: 'ACTIVE',
      '444444444444': 'SUSPENDED',
      '555555555555': 'PENDING_CLOSURE',
      [THIRD]: 'ACTIVE',
    };
    await aws.eks.add(`in-${HOME}`, plane);
    for (const [account, state] of Object.entries(states)) {
      aws.addAccount(account, { state });
      await aws.eks.add(`in-${account}`, plane, { account });
    }
    policy('clusters: { accounts: organization }');

    expect(statusesOf(await sweep())).toEqual({ [`in-${ZERO}`]: 'ok', [`in-${HOME}`]: 'ok', [`in-${THIRD}`]: 'ok' });
    expect(callsOf('AssumeRole')).toHaveLength(2);
  });

  test.each([
    ['cn-north-1', 'aws-cn'],
    ['us-gov-west-1', 'aws-us-gov'],
    ['eusc-de-east-1', 'aws-eusc'],
  ])('enters another account from %s', async (region, partition) => {
    const there = await startLocalAws({ region });
    onTestFinished(() => there.stop());
    there.addAccount(THIRD);
    await there.eks.add('prod', plane, { account: THIRD });
    there.ssm.put('/kubesweep/policy', `clusters: { accounts: [${THIRD}] }`);

    const { result } = await invoke<Report>('sweep', {}, { env: there.env });

    expect(result?.clusters).toMatchObject([
      { arn: `arn:${partition}:eks:${region}:${THIRD}:cluster/prod`, status: 'ok' },
    ]);
  });

  test('an ARN chooses among clusters of one name, and no other account is entered for it', async () => {
    aws.addAccount(ZERO);
    const ours = await aws.eks.add('prod', plane);
    const theirs = await aws.eks.add('prod', plane, { account: ZERO });
    policy({ clusters: { accounts: [HOME, ZERO, THIRD] } });

    const { error } = await call('sweep', { clusters: ['prod'] });
    expect(error?.errorMessage).toContain(`give one ARN: ${theirs.arn}, ${ours.arn}`);

    const report = await sweep({ clusters: [theirs.arn] });
    expect([report.status, arnsOf(report)]).toEqual(['ok', [theirs.arn]]);
    expect(ours.front.requests).toEqual([]);
  });
});

describe('which clusters are contacted', () => {
  test('none that is filtered out or still being created, and a small one with litter at most 13 times', async () => {
    await plane.seed([evictedPod('shop/dead'), runningPod('shop/alive')]);
    const tags = { sweep: 'yes' };
    const chosen = await aws.eks.add('prod-a', plane, { tags });
    await aws.eks.add('prod-updating', plane, { tags, status: 'UPDATING' });
    const left = [
      await aws.eks.add('dev', plane, { tags }),
      await aws.eks.add('prod-legacy', plane, { tags }),
      await aws.eks.add('prod-untagged', plane),
      await aws.eks.add('prod-elsewhere', plane, { tags, region: 'eu-west-1' }),
      await aws.eks.add('prod-new', plane, { tags, status: 'CREATING' }),
    ];
    policy({ clusters: { include: ['prod-*'], exclude: ['*-legacy'], tags } });

    const report = await sweep();

    expect(statusesOf(report)).toEqual({ 'prod-a': 'ok', 'prod-new': 'skipped', 'prod-updating': 'ok' });
    expect(report.status).toBe('ok');
    expect(report.clusters[1]?.reason).toContain('still being created');
    expect(left.filter(({ front }) => front.stats.connections > 0).map(({ name }) => name)).toEqual([]);
    expect(
      callsOf('DescribeCluster')
        .map(({ input }) => String(input.name))
        .toSorted(),
    ).toEqual(['prod-a', 'prod-new', 'prod-untagged', 'prod-updating']);
    expect(report.clusters[0]?.actions).toMatchObject([{ name: 'dead', outcome: 'planned' }]);
    expect(chosen.front.requests.length).toBeLessThanOrEqual(13);
    expect(aws.calls.filter(({ service }) => service === 'sts')).toEqual([]);
  });

  test('a kubeconfig does not let an excluded cluster back in', async () => {
    const { front, arn } = await aws.eks.add('legacy', plane);
    policy({ clusters: { exclude: ['legacy'] } });
    const kubeconfig = writeKubeconfig([
      { name: 'by-aws', cluster: arn, server: front, token: 'unused' },
      { name: 'again', cluster: arn, server: front, token: 'unused' },
      { name: 'by-eksctl', cluster: 'legacy.us-east-1.eksctl.io', server: front, token: 'unused' },
    ]);

    const { stdout } = await runCli(
      ['plan', '--all-contexts', '--kubeconfig', kubeconfig, '--ssm', '/kubesweep', '-o', 'json'],
      { env: aws.env },
    );

    expect(JSON.parse(stdout).clusters).toMatchObject([{ status: 'skipped' }, { status: 'skipped' }]);
    expect(front.requests).toEqual([]);
  });

  test('proxyUrl reaches a cluster whose name only the proxy can resolve', async () => {
    await plane.seed([evictedPod('shop/dead'), runningPod('shop/alive')]);
    const host = `private.${UNROUTABLE_DOMAIN}`;
    const { front } = await aws.eks.add('private', plane, { endpoint: `https://${host}` });
    await aws.eks.add('public', plane);
    const proxy = await startConnectProxy({ [host]: front.port });
    onTestFinished(() => proxy.stop());
    policy({ overrides: [{ match: { name: 'private' }, mode: 'apply', proxyUrl: proxy.url }] });

    const report = await sweep();

    expect(report.clusters.flatMap(({ errors }) => errors)).toEqual([]);
    expect(statusesOf(report)).toEqual({ private: 'ok', public: 'ok' });
    expect(await plane.names('Pod')).toEqual(['shop/alive']);
    expect(new Set(proxy.tunnels.map(({ target }) => target))).toEqual(new Set([`${host}:443`]));
  });

  test('a machine whose clock is an hour slow still signs in', async () => {
    await aws.eks.add('prod', plane);
    expect(statusesOf(await sweep({}, { nodeArgs: skewClock('-1h') }))).toEqual({ prod: 'ok' });
  });
});

describe('a failure stays local, and carries its fix', () => {
  test('throttled calls are tried again', async () => {
    aws.addAccount(THIRD);
    await aws.eks.add('prod', plane, { account: THIRD });
    policy({ clusters: { accounts: [THIRD] } });
    const toThrottle = new Set(['AssumeRole', 'DescribeCluster']);
    aws.hook = ({ action }) => (toThrottle.delete(action) ? { error: 'throttle' } : undefined);

    expect(await sweep()).toMatchObject({ status: 'ok', clusters: [{ name: 'prod', status: 'ok' }] });
    expect([...toThrottle]).toEqual([]);
  });

  test('a denied account, a disabled region and a denied organization leave the rest swept', async () => {
    aws.addAccount(ZERO);
    aws.addAccount(THIRD, { externalId: 'not-given' });
    const reachable = [
      await aws.eks.add('a', plane, { region: 'eu-west-1' }),
      await aws.eks.add('b', plane, { account: ZERO }),
    ];
    await aws.eks.add('c', plane, { account: THIRD });
    policy({ clusters: { accounts: ['organization', HOME, ZERO, THIRD], regions: REGIONS } });
    aws.hook = ({ service, account, region }) => {
      if (service === 'organizations') return { error: 'denied' };
      return account === ZERO && region === 'eu-west-1' ? { error: 'disabledRegion' } : undefined;
    };

    const report = await sweep();

    expect([report.status, arnsOf(report)]).toEqual(['partial', reachable.map(({ arn }) => arn)]);
    expect(statusesOf(report)).toEqual({ a: 'ok', b: 'ok' });
    expect(report.errors).toEqual([
      {
        message: expect.stringContaining("organization's accounts"),
        hint: expect.stringContaining('management account'),
      },
      {
        message: expect.stringContaining(`account ${ZERO}, eu-west-1`),
        hint: expect.stringContaining('clusters.regions'),
      },
      {
        message: expect.stringContaining(`cannot assume arn:aws:iam::${THIRD}:role/kubesweep`),
        hint: expect.stringMatching(/member-role\.yml.*externalId/),
      },
    ]);
  });

  test('a region that never answers does not use up the time of the others', async () => {
    await aws.eks.add('prod', plane);
    policy({ clusters: { regions: REGIONS } });
    aws.hook = ({ region }) => ({ hang: region === 'eu-west-1' });

    const report = await sweep({}, { timeoutMs: 12_000 });

    expect(statusesOf(report)).toEqual({ prod: 'ok' });
    expect(report).toMatchObject({ status: 'partial', errors: [{ message: expect.stringContaining('eu-west-1') }] });
  });

  test('each cluster that cannot be swept says what to do', async () => {
    aws.addAccount(THIRD);
    await aws.eks.add('fine', plane);
    await aws.eks.add('just-deleted', plane);
    await aws.eks.add('no-entry', plane, { user: null });
    await aws.eks.add('no-entry-there', plane, {
      user: null,
      account: THIRD,
      accessConfig: { authenticationMode: 'CONFIG_MAP' },
    });
    await aws.eks.add('no-rbac', plane, { user: 'alice' });
    await aws.eks.add('silent-private', plane, {
      hook: () => ({ hang: true }),
      resourcesVpcConfig: { endpointPublicAccess: false },
    });
    await aws.eks.add('silent-public', plane, { hook: () => ({ hang: true }) });
    const undescribed = await aws.eks.add('undescribed', plane, { account: THIRD });
    policy({
      clusters: { accounts: [HOME, THIRD] },
      overrides: [{ match: { name: 'silent-*' }, limits: { requestTimeout: '200ms' } }],
    });
    aws.hook = ({ input: { name } }) => {
      if (name === 'just-deleted') return { error: { code: 'ResourceNotFoundException', status: 404 } };
      return name === 'undescribed' ? { error: 'denied' } : undefined;
    };

    const report = await sweep();

    const entry = (name: string, account: string) =>
      `aws eks create-access-entry --region us-east-1 --cluster-name ${name} --principal-arn arn:aws:iam::${account}:role/kubesweep --kubernetes-groups kubesweep`;
    expect(
      Object.fromEntries(report.clusters.map(({ name, status, errors }) => [name, [status, errors[0]?.hint]])),
    ).toEqual({
      fine: ['ok', undefined],
      'no-entry': ['failed', expect.stringContaining(entry('no-entry', HOME))],
      'no-entry-there': [
        'failed',
        expect.stringMatching(`authenticationMode=API_AND_CONFIG_MAP.*${entry('no-entry-there', THIRD)}`),
      ],
      'no-rbac': ['failed', expect.stringContaining('kubesweep rbac')],
      'silent-private': ['failed', expect.stringMatching(/private.*relay.*proxyUrl/)],
      'silent-public': ['failed', expect.stringContaining('publicAccessCidrs')],
      undescribed: ['failed', expect.stringContaining('eks:DescribeCluster')],
    });
    expect(report.status).toBe('partial');
    expect(arnsOf(report)).toContain(undescribed.arn);
  });

  test('an unreadable parameter stops the run before any cluster is contacted', async () => {
    const { front } = await aws.eks.add('prod', plane);
    aws.hook = ({ service }) => (service === 'ssm' ? { error: 'denied' } : undefined);

    const { error } = await call('sweep');

    expect(error?.errorMessage).toMatch(/\/kubesweep.*ssm:GetParametersByPath.*kms:Decrypt/);
    expect(front.requests).toEqual([]);
  });

  test("a fault of AWS's own is not blamed on a missing right", async () => {
    policy({ clusters: { accounts: 'organization' } });
    aws.hook = ({ service }) =>
      service === 'organizations' ? { error: { code: 'ServiceException', status: 500 } } : undefined;

    const report = await sweep();

    expect(report).toMatchObject({ status: 'failed', errors: [{ hint: expect.stringContaining('side of AWS') }] });
  });
});
