import { describe, expect, test } from 'vitest';
import { addRelay } from '../support/aws/relay.ts';
import { evictedPod, faults, invoke, type Call } from '../support/index.ts';
import type { HandlerName } from '../support/product/lambda.ts';
import { useControlPlane, useLocalAws } from '../support/vitest/use.ts';
import { deployed, type Json } from './cloudformation.ts';
import { SCHEDULED } from './events.ts';
import { admits, allows, functionRights, memberRole, memberTemplate, refused, requestOf, statementsOf } from './iam.ts';
import { ENGINES, packaged, PARAMETERS } from './service.ts';

const aws = await useLocalAws();
const plane = await useControlPlane();

const MEMBERS = ['022222222222', '333333333333'];
const UNIT = 'ou-abcd-11111111';
const EXTERNAL_ID = 'our-fleet';

describe.each(ENGINES)('with engine %s', async (engine) => {
  const { Resources, Outputs } = deployed((await packaged(engine)).template, aws);
  const variables = Resources.SweepLambdaFunction!.Properties.Environment.Variables;
  const own = functionRights({ Resources, Outputs });
  const FunctionRoleArn = Outputs.FunctionRoleArn!.Value;
  const roleName = { lambda: 'kubesweep', stepfunctions: PARAMETERS.stepfunctions.memberRole }[engine];
  const roleIn = (account: string): Json =>
    memberRole({
      account,
      region: aws.region,
      parameters: { FunctionRoleArn, RoleName: roleName, ExternalId: EXTERNAL_ID },
    });

  async function isAllowed(call: Call<Json>): Promise<boolean> {
    const request = requestOf(call);
    // This one needs no permission.
    if (request.action === 'sts:GetCallerIdentity') return true;
    if (call.account !== aws.account) return allows(statementsOf(roleIn(call.account)), request);
    if (!(await allows(own, request))) return false;
    if (request.action !== 'sts:AssumeRole') return true;
    return admits(roleIn(request.resource.split(':')[4]!), FunctionRoleArn, call.input.ExternalId);
  }

  async function run(handler: HandlerName, event: unknown): Promise<Json> {
    const { result, error } = await invoke(handler, event, { env: { ...aws.env, ...variables } });
    expect(error).toBeUndefined();
    return result;
  }

  async function sweep(): Promise<Json> {
    if (engine === 'lambda') return run('sweep', SCHEDULED);
    const { runId, bucket, itemsKey } = await run('discover', SCHEDULED);
    const read = { action: 's3:GetObject', resource: `arn:aws:s3:::${bucket}/${itemsKey}` };
    expect(await allows(statementsOf(Resources.StateMachineRole!.Properties), read)).toBe(true);
    for (const item of JSON.parse(String(aws.s3.bucket(bucket).get(itemsKey)))) await run('worker', item);
    return run('summarize', { runId });
  }

  test('the roles allow every call of an apply across accounts and regions, and nothing goes unused', async () => {
    const store = aws.s3.bucket('store');
    const clusters = {
      accounts: 'organization',
      regions: ['us-east-1', 'eu-west-1'],
      roleName,
      externalId: EXTERNAL_ID,
    };
    const policy = JSON.stringify({
      mode: 'apply',
      clusters,
      overrides: [{ match: { name: 'private*' }, via: 'relay' }],
    });
    aws.ssm.put(`${variables.KUBESWEEP_SSM_PREFIX}/policy`, policy, { type: 'SecureString' });
    for (const account of MEMBERS) aws.addAccount(account, { roleName, externalId: EXTERNAL_ID });
    await aws.eks.add('home', plane, { status: 'CREATING', region: 'eu-west-1' });
    await aws.eks.add('littered', plane, { account: MEMBERS[0], region: 'eu-west-1' });
    await aws.eks.add('locked', plane, { account: MEMBERS[1], hook: () => faults.status(403) });
    for (const account of [aws.account, MEMBERS[1]]) {
      addRelay(aws, await aws.eks.add('private', plane, { account, user: 'alice' }));
    }
    await plane.seed([evictedPod('shop/evicted')]);

    expect(await sweep()).toMatchObject({ status: 'partial', totals: { applied: 1 } });
    // Units are listed by other calls than the whole organization is.
    aws.addUnit(UNIT);
    const narrowed = JSON.stringify({ clusters: { ...clusters, organizationalUnits: [UNIT] } });
    aws.ssm.put(`${variables.KUBESWEEP_SSM_PREFIX}/policy`, narrowed, { type: 'SecureString' });
    await sweep();

    expect((await refused(aws.calls, isAllowed)).map(requestOf)).toEqual([]);
    const used = new Set(aws.calls.map((call) => requestOf(call).action));
    // One invocation may end before it polls `paused`; a worker always asks.
    if (engine === 'lambda') used.add('ssm:GetParameter');
    // AWS's own services use these in the role's name.
    const granted = own.flatMap(({ Action }) => Action).filter((action) => !/^(logs|kms|ec2):/.test(action));
    expect(granted.filter((action) => !used.has(action))).toEqual([]);
    // A key that no rule covers would keep every version for good.
    const prefixes = Resources.Store!.Properties.LifecycleConfiguration.Rules.map(({ Prefix }: Json) => Prefix);
    expect([...store.keys()].filter((key) => !prefixes.some((prefix: string) => key.startsWith(prefix)))).toEqual([]);
  });

  test.each([
    ['ssm', 'GetParametersByPath', { Path: '/other' }],
    ['ssm', 'GetParameter', { Name: `${variables.KUBESWEEP_SSM_PREFIX}-other/paused` }],
    ['ssm', 'PutParameter', { Name: `${variables.KUBESWEEP_SSM_PREFIX}/policy` }],
    ['s3', 'DeleteObject', { Bucket: 'store', Key: 'archive/a' }],
    ['s3', 'GetObject', { Bucket: 'another', Key: 'archive/a' }],
    ['lambda', 'Invoke', { FunctionName: 'kubesweep-prod-sweep' }],
    ['sns', 'Publish', { TopicArn: 'arn:aws:sns:us-east-1:111111111111:another' }],
    ['sts', 'AssumeRole', { RoleArn: 'arn:aws:iam::333333333333:role/admin', ExternalId: EXTERNAL_ID }],
    ['sts', 'AssumeRole', { RoleArn: `arn:aws:iam::333333333333:role/${roleName}` }],
  ] as const)('%s:%s %j is not allowed', async (service, action, input) => {
    expect(await isAllowed({ service, action, input, account: aws.account, region: aws.region })).toBe(false);
  });
});

describe('the member role', () => {
  const arn = (name: string, account = '111111111111') => `arn:aws-cn:iam::${account}:role/${name}`;
  const role = (parameters = {}): Json =>
    memberRole({
      account: MEMBERS[0]!,
      region: 'cn-north-1',
      parameters: { FunctionRoleArn: arn('function'), ...parameters },
    });

  test("has the policy's default name, and trusts the function's role alone", async () => {
    expect(role().RoleName).toBe('kubesweep');
    const callers = [arn('function'), arn('admin'), arn('function', MEMBERS[1])];
    expect(await Promise.all(callers.map((caller) => admits(role(), caller)))).toEqual([true, false, false]);
  });

  test("trusts an operator's role on request", async () => {
    const trusting = role({ OperatorRoleArn: arn('operator') });
    const answers = ['function', 'operator', 'admin'].map((name) => admits(trusting, arn(name)));
    expect(await Promise.all(answers)).toEqual([true, true, false]);
  });

  test.each(['sts:TagSession', 'sts:SetSourceIdentity'])('allows %s to the same callers', async (action) => {
    const trusting = role({ ExternalId: EXTERNAL_ID });
    const answers = ['function', 'admin'].map((name) => admits(trusting, arn(name), undefined, action));
    expect([await Promise.all(answers), await admits(trusting, arn('function'))]).toEqual([[true, false], false]);
  });

  test('may only find clusters and invoke their relays', async () => {
    const mayInvoke = (name: string) =>
      allows(statementsOf(role()), {
        action: 'lambda:InvokeFunction',
        resource: `arn:aws-cn:lambda:cn-northwest-1:${MEMBERS[0]}:function:${name}`,
      });
    expect([await mayInvoke('kubesweep-relay-prod'), await mayInvoke('billing')]).toEqual([true, false]);
    expect(Object.keys(memberTemplate().Resources)).toEqual(['MemberRole']);
    expect(statementsOf(role()).map(({ Action }) => Action)).toEqual([
      'eks:ListClusters',
      'eks:DescribeCluster',
      'lambda:InvokeFunction',
    ]);
  });
});
