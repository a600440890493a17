import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CreateClusterCommand, EKSClient } from '@aws-sdk/client-eks';
import { GetObjectCommand, ListBucketsCommand, ListObjectsV2Command, S3Client } from '@aws-sdk/client-s3';
import { SNSClient, SubscribeCommand } from '@aws-sdk/client-sns';
import { PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import {
  evictedPod,
  hasMicromamba,
  invoke,
  runningPod,
  startFaultProxy,
  waitFor,
  type ControlPlane,
  type FaultProxy,
} from '../support/index.ts';
import type { HandlerName } from '../support/product/lambda.ts';
import { borrowControlPlane } from '../support/vitest/use.ts';
import { deployed, propertiesOf, type Json, type Template } from './cloudformation.ts';
import { SCHEDULED } from './events.ts';
import { MOTO, startMoto, type Moto, type MotoOptions } from './moto.ts';
import { copyService, serverless } from './service.ts';

// In CI the lack of micromamba is a failure.
const isSkipped = !hasMicromamba() && !process.env.CI;
const whySkipped = isSkipped ? ' (skipped: micromamba, which fetches it, is not installed)' : '';

const KEY_POLICY = `{Version: '2012-10-17', Statement: [{Effect: Allow, Principal: {AWS: '${MOTO.account}'}, Action: 'kms:*', Resource: '*'}]}`;

// One story: each test starts from where the last one ended.
describe.skipIf(isSkipped)(`on moto${whySkipped}`, () => {
  let plane: ControlPlane;
  let cluster: FaultProxy;
  let moto: Moto;
  let s3: S3Client;
  let stack: Template;
  let machine: { definition: string; roleArn: string };
  let queueUrl: string;
  let crashes: ((handler: string, event: Json) => boolean) | undefined;

  async function invokeDeployed(functionName: string, event: Json): ReturnType<MotoOptions['invoke']> {
    const { Handler, Environment } = propertiesOf(stack, 'AWS::Lambda::Function').find(
      ({ FunctionName }) => FunctionName === functionName,
    );
    const handler = /^dist\/(\w+)\.handler$/.exec(Handler)![1] as HandlerName;
    if (crashes?.(handler, event)) return { error: { errorType: 'Sandbox.Timedout', errorMessage: 'Task timed out' } };
    return invoke(handler, event, { account: MOTO.account, env: { ...moto.env, ...Environment.Variables } });
  }

  async function deploy(stage: string, flags: string[] = []): Promise<void> {
    const dir = copyService();
    // moto knows no default policy for a key, and needs some.
    const store = join(dir, 'stack/store.yml');
    writeFileSync(
      store,
      readFileSync(store, 'utf8').replace(/( +)EnableKeyRotation/, `$1KeyPolicy: ${KEY_POLICY}\n$&`),
    );
    const { code, stdout, stderr } = await serverless(dir, ['deploy', '--stage', stage, ...flags], moto.env);
    expect(code, stdout + stderr).toBe(0);
    // moto drops a stack's outputs on update, so they are worked out from the template.
    const { Buckets = [] } = await s3.send(new ListBucketsCommand());
    const Store = Buckets.find(({ Name }) => Name!.startsWith(`kubesweep-${stage}-store-`))!.Name!;
    const template = JSON.parse(
      readFileSync(join(dir, '.serverless/cloudformation-template-update-stack.json'), 'utf8'),
    );
    stack = deployed(template, { ...MOTO, parameters: { Store } });

    const Endpoint = `arn:aws:sqs:${MOTO.region}:${MOTO.account}:alerts`;
    const subscription = { TopicArn: stack.Outputs.TopicArn!.Value, Protocol: 'sqs', Endpoint };
    await new SNSClient(moto.clientConfig).send(new SubscribeCommand(subscription));
  }

  const bucket = (): string => stack.Outputs.StoreUrl!.Value.replace('s3://', '');

  async function storedFolders(): Promise<(string | undefined)[]> {
    const { CommonPrefixes = [] } = await s3.send(new ListObjectsV2Command({ Bucket: bucket(), Delimiter: '/' }));
    return CommonPrefixes.map(({ Prefix }) => Prefix);
  }

  async function newAlerts(): Promise<string[]> {
    const input = { QueueUrl: queueUrl, MaxNumberOfMessages: 10, VisibilityTimeout: 3600 };
    const { Messages = [] } = await moto.sqs('ReceiveMessage', input);
    return Messages.map(({ Body }: Json) => JSON.parse(Body).Message);
  }

  const putParameter = (Name: string, Value: string) =>
    new SSMClient(moto.clientConfig).send(new PutParameterCommand({ Name, Value, Type: 'SecureString' }));

  const addCluster = (name: string) =>
    new EKSClient(moto.clientConfig).send(
      new CreateClusterCommand({ name, roleArn: `arn:aws:iam::${MOTO.account}:role/eks`, resourcesVpcConfig: {} }),
    );

  async function execute(name: string): Promise<Json> {
    // moto starts no execution while it remembers another, so each gets a state machine of its own.
    const { stateMachineArn } = await moto.states('CreateStateMachine', { ...machine, name });
    const { executionArn } = await moto.states('StartExecution', {
      stateMachineArn,
      name,
      input: JSON.stringify(SCHEDULED),
    });
    const ended = await waitFor('the execution to end', async () => {
      const execution = await moto.states('DescribeExecution', { executionArn });
      return execution.status !== 'RUNNING' && execution;
    });
    expect(ended.status, JSON.stringify(ended)).toBe('SUCCEEDED');
    // A Map that failed would be caught, and summarized all the same.
    const { events } = await moto.states('GetExecutionHistory', { executionArn });
    expect(events.map(({ type }: Json) => type)).toContain('MapStateSucceeded');
    await moto.states('DeleteStateMachine', { stateMachineArn });
    return JSON.parse(ended.output);
  }

  beforeAll(async () => {
    plane = await borrowControlPlane();
    // moto's keys cannot be checked; the local AWS is where tokens are.
    cluster = await startFaultProxy(plane, {
      gate: () => ({ headers: { authorization: `Bearer ${plane.tokens.admin}` } }),
    });
    moto = await startMoto({ cluster, invoke: invokeDeployed });
    s3 = new S3Client(moto.clientConfig);
    queueUrl = (await moto.sqs('CreateQueue', { QueueName: 'alerts' })).QueueUrl;
    await addCluster('first');
    await plane.seed([evictedPod('shop/evicted'), runningPod('shop/web')]);
  }, 900_000);

  afterAll(() => Promise.all([moto?.stop(), cluster?.stop()]));

  test('a fresh deployment only plans', async () => {
    await deploy('prod');
    const { result } = await invokeDeployed('kubesweep-prod-sweep', SCHEDULED);
    expect(result).toMatchObject({
      status: 'ok',
      clusters: [{ name: 'first', mode: 'plan', totals: { planned: 1 } }],
    });
    expect(await plane.names('Pod')).toEqual(['shop/evicted', 'shop/web']);
    expect(await storedFolders()).toEqual(['reports/', 'status/']);
  });

  test('with a policy, it archives and deletes', async () => {
    await putParameter('/kubesweep/policy', 'mode: apply');
    const { result } = await invokeDeployed('kubesweep-prod-sweep', SCHEDULED);
    expect(result).toMatchObject({ status: 'ok', totals: { applied: 1 } });
    expect(await plane.names('Pod')).toEqual(['shop/web']);
    expect(await storedFolders()).toEqual(['archive/', 'reports/', 'status/']);
    expect(await newAlerts()).toEqual([]);
  });

  test('the state machine sweeps one cluster while the worker of another times out, and alerts once', async () => {
    await deploy('fleet', ['--param', 'engine=stepfunctions']);
    const stateMachineArn = stack.Outputs.StateMachineArn!.Value;
    const { definition, roleArn } = await moto.states('DescribeStateMachine', { stateMachineArn });
    machine = { definition, roleArn };
    await moto.runStateMachines();
    await addCluster('second');
    await plane.seed([evictedPod('shop/evicted-later')]);
    crashes = (handler, { index }) => handler === 'worker' && index === 1;

    const summary = await execute('one-times-out');

    expect(summary).toMatchObject({ status: 'partial', totals: { applied: 1 } });
    expect(await plane.names('Pod')).toEqual(['shop/web']);
    const { Body } = await s3.send(new GetObjectCommand({ Bucket: bucket(), Key: summary.key }));
    expect(JSON.parse(await Body!.transformToString()).clusters).toMatchObject([
      { name: 'first', status: 'ok', actions: [{ name: 'evicted-later', outcome: 'applied' }] },
      { name: 'second', status: 'failed' },
    ]);
    expect(await storedFolders()).toEqual(['archive/', 'reports/', 'runs/', 'status/']);
    expect(await newAlerts()).toEqual([expect.stringContaining('second')]);
  });

  test('paused, the state machine ends without contacting a cluster', async () => {
    await putParameter('/kubesweep/paused', 'true');
    cluster.reset();
    expect(await execute('paused')).toMatchObject({ status: 'paused' });
    expect(cluster.requests).toEqual([]);
  });
});
