import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import validateAsl from 'asl-validator';
import { describe, expect, test } from 'vitest';
import { arnOf } from '../support/aws/protocol.ts';
import { invoke, run, tempDir } from '../support/index.ts';
import { useLocalAws } from '../support/vitest/use.ts';
import { deployed, propertiesOf, type Json } from './cloudformation.ts';
import { allows, functionRights, refused, statementsOf } from './iam.ts';
import { copyService, ENGINES, flagsOf, packaged, PARAMETERS, serverless } from './service.ts';

const aws = await useLocalAws();
const [lambda, stepfunctions] = await Promise.all([packaged('lambda'), packaged('stepfunctions')]);
const packages = { lambda, stepfunctions };

const STACK = 'kubesweep-prod';
const TOPIC = `arn:aws:sns:us-east-1:111111111111:${STACK}`;
const DEFAULT_KEY_POLICY = [
  { Effect: 'Allow', Principal: { AWS: 'arn:aws:iam::111111111111:root' }, Action: 'kms:*', Resource: '*' },
];
const functionArn = (name: string) => `arn:aws:lambda:us-east-1:111111111111:function:${STACK}-${name}`;

describe.each(ENGINES)('with engine %s', (engine) => {
  const { template, dir } = packages[engine];
  const stack = deployed(template, aws);
  const { Store, StorePolicy, FunctionRole, SweepLambdaEvConf, Dashboard } = stack.Resources;

  test('every function runs Node 24 on arm64 under the one role, and logs as text', () => {
    for (const properties of propertiesOf(stack, 'AWS::Lambda::Function')) {
      const Role = stack.Outputs.FunctionRoleArn!.Value;
      expect(properties).toMatchObject({ Runtime: 'nodejs24.x', Architectures: ['arm64'], Role });
      expect(properties).not.toHaveProperty('LoggingConfig');
    }
    expect(FunctionRole!.Properties.RoleName).toBe(`${STACK}-us-east-1-function`);
    expect(FunctionRole!.Properties).not.toHaveProperty('Path');
  });

  test('no policy is created, so a fresh deployment only plans', () => {
    expect(propertiesOf(stack, 'AWS::SSM::Parameter')).toEqual([]);
  });

  test('no IAM action has a wildcard', () => {
    const statements = Object.values(stack.Resources).flatMap(({ Type, Properties }) => {
      if (Type === 'AWS::IAM::Role') return statementsOf(Properties);
      return Type.startsWith('AWS::IAM::') ? Properties.PolicyDocument.Statement : [];
    });
    for (const action of statements.flatMap(({ Action }) => Action)) expect(action).toMatch(/^\w+:\w+$/);
  });

  test('each function may write to its own log group', async () => {
    const groups = propertiesOf(stack, 'AWS::Logs::LogGroup').map(({ LogGroupName }) => LogGroupName);
    const functions = propertiesOf(stack, 'AWS::Lambda::Function');
    expect(groups).toEqual(functions.map(({ FunctionName }) => `/aws/lambda/${FunctionName}`));
    for (const group of groups) {
      const resource = `arn:aws:logs:us-east-1:111111111111:log-group:${group}:log-stream:2026/01/01/[$LATEST]0a`;
      for (const action of ['logs:CreateLogStream', 'logs:PutLogEvents']) {
        expect(await allows(statementsOf(FunctionRole!.Properties), { action, resource })).toBe(true);
      }
    }
  });

  test('nothing names the commercial partition', () => {
    const china = JSON.stringify(deployed(template, { account: aws.account, region: 'cn-north-1' }));
    const given = Object.values(PARAMETERS.stepfunctions).filter((value) => value.startsWith('arn:'));
    expect(given.reduce((text, arn) => text.replaceAll(arn, ''), china)).not.toMatch(/arn:aws:|us-east-1/);
  });

  test('the bucket is private, encrypted, TLS-only and kept, and its status never expires', () => {
    const kept = { DeletionPolicy: 'Retain', UpdateReplacePolicy: 'Retain' };
    expect([Store, StorePolicy]).toMatchObject([kept, kept]);
    const { PublicAccessBlockConfiguration, BucketEncryption, LifecycleConfiguration } = Store!.Properties;
    expect(Object.values(PublicAccessBlockConfiguration)).toEqual([true, true, true, true]);
    expect(JSON.stringify(BucketEncryption)).toContain('"SSEAlgorithm":"AES256"');
    expect(StorePolicy!.Properties.PolicyDocument.Statement).toMatchObject([
      {
        Effect: 'Deny',
        Resource: ['arn:aws:s3:::store', 'arn:aws:s3:::store/*'],
        Condition: { Bool: { 'aws:SecureTransport': 'false' } },
      },
      { Effect: 'Deny', Resource: 'arn:aws:s3:::store/undo/*' },
    ]);
    const days = { lambda: 30, stepfunctions: 90 }[engine];
    expect(LifecycleConfiguration.Rules.map((rule: Json) => [rule.Prefix, rule.ExpirationInDays, rule.Status])).toEqual(
      [
        ['archive/', days, 'Enabled'],
        ['undo/', days, 'Enabled'],
        ['reports/', days, 'Enabled'],
        ['runs/', 3, 'Enabled'],
        ['status/', undefined, 'Enabled'],
        ['damaged/', undefined, 'Enabled'],
        ['fleet.json', undefined, 'Enabled'],
      ],
    );
  });

  test('an overwritten archive lasts its whole retention, and no other old version or delete marker piles up', () => {
    const { VersioningConfiguration, LifecycleConfiguration } = Store!.Properties;
    expect(VersioningConfiguration).toEqual({ Status: 'Enabled' });
    for (const rule of LifecycleConfiguration.Rules) {
      const NoncurrentDays = ['archive/', 'undo/'].includes(rule.Prefix) ? rule.ExpirationInDays : 1;
      expect(rule.NoncurrentVersionExpiration).toEqual({ NoncurrentDays });
      // Either removes the markers, and S3 refuses both.
      expect(Boolean(rule.ExpiredObjectDeleteMarker)).toBe(!rule.ExpirationInDays);
    }
    const onStore = statementsOf(FunctionRole!.Properties)
      .filter(({ Effect }) => Effect === 'Allow')
      .flatMap(({ Action }) => Action)
      .filter((action) => action.startsWith('s3:'));
    expect(onStore).toEqual(['s3:GetObject', 's3:PutObject', 's3:ListBucket']);
  });

  test('the function can write an undo copy under its key alone, and cannot read one; the key outlives the stack', async () => {
    const key = stack.Outputs.UndoKeyArn!.Value;
    const onCopy = (action: string, keyId?: string) =>
      allows(functionRights(stack), {
        action,
        resource: 'arn:aws:s3:::store/undo/2030-03-01/run/prod/batch.jsonl.gz',
        resourcePolicy: StorePolicy!.Properties.PolicyDocument.Statement,
        context: keyId ? { 's3:x-amz-server-side-encryption-aws-kms-key-id': keyId } : {},
      });
    const onKey = (action: string) =>
      allows(functionRights(stack), { action, resource: key, resourcePolicy: DEFAULT_KEY_POLICY });
    expect([await onCopy('s3:PutObject', key), await onKey('kms:GenerateDataKey')]).toEqual([true, true]);
    const refusals = [
      onCopy('s3:PutObject'),
      onCopy('s3:PutObject', `${key}2`),
      onCopy('s3:GetObject'),
      onCopy('s3:GetObjectVersion'),
      onKey('kms:Decrypt'),
    ];
    expect(await Promise.all(refusals)).toEqual([false, false, false, false, false]);
    expect(stack.Resources.UndoKey).toMatchObject({ DeletionPolicy: 'Retain', UpdateReplacePolicy: 'Retain' });
  });

  test('events reach the engine unchanged, and neither queue up nor run twice', () => {
    const Arn = { lambda: functionArn('sweep'), stepfunctions: stack.Outputs.StateMachineArn?.Value }[engine];
    const RoleArn = { lambda: undefined, stepfunctions: 'arn:aws:iam::111111111111:role/triggerrole' }[engine];
    const RetryPolicy = { MaximumEventAgeInSeconds: 300, MaximumRetryAttempts: 3 };
    const targets = [{ Id: 'engine', Arn, RoleArn, RetryPolicy }];
    expect(propertiesOf(stack, 'AWS::Events::Rule').map(({ Targets }) => Targets)).toEqual([targets, targets]);
    expect(SweepLambdaEvConf!.Properties).toMatchObject({ MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 300 });
  });

  test('alarms tell the topic, and only silence makes missing data an alarm', () => {
    const alarms = propertiesOf(stack, 'AWS::CloudWatch::Alarm');
    const ours = { Namespace: 'kubesweep', Dimensions: [{ Name: 'service', Value: STACK }] };
    const above = { ComparisonOperator: 'GreaterThanOrEqualToThreshold', Threshold: 1, TreatMissingData: 'ignore' };
    const below = { ComparisonOperator: 'LessThanThreshold', Threshold: 1, TreatMissingData: 'breaching' };
    expect(alarms).toMatchObject([
      { ...ours, ...above, MetricName: 'RunErrors' },
      { ...ours, ...above, MetricName: 'FailedClusters' },
      { ...above, AlarmName: `${STACK}-crashes` },
      {
        ...below,
        Metrics: [
          { Expression: 'FILL(sweeps, 0)' },
          {
            Id: 'sweeps',
            ReturnData: false,
            MetricStat: { Metric: { ...ours, MetricName: 'Sweeps' }, Period: 3600, Stat: 'Sum' },
          },
        ],
      },
    ]);
    for (const alarm of alarms) expect(alarm).toMatchObject({ AlarmActions: [TOPIC], OKActions: [TOPIC] });
    const crashes = alarms[2].Metrics.flatMap(({ MetricStat }: Json) => MetricStat?.Metric.MetricName ?? []);
    expect(crashes).toEqual({ lambda: ['Errors'], stepfunctions: ['ExecutionsFailed', 'ExecutionsTimedOut'] }[engine]);
  });

  test('the dashboard shows every alarm, and reads only log groups that exist', () => {
    const { widgets } = JSON.parse(Dashboard!.Properties.DashboardBody);
    expect(widgets[0].properties.alarms).toEqual(
      propertiesOf(stack, 'AWS::CloudWatch::Alarm').map(({ AlarmName }) =>
        arnOf('cloudwatch', aws, `alarm:${AlarmName}`),
      ),
    );
    const sources = widgets.at(-1).properties.query.match(/\/aws\/lambda\/[\w-]+/g);
    const groups = propertiesOf(stack, 'AWS::Logs::LogGroup').map(({ LogGroupName }) => LogGroupName);
    expect(groups).toEqual(expect.arrayContaining(sources));
  });

  test('the template is small enough for CloudFormation to take inline', () => {
    expect(statSync(join(dir, 'cloudformation-template-update-stack.json')).size).toBeLessThan(51_200);
  });

  test('the zip is under 1.5 MB, holds only the handlers, and runs on its own', async () => {
    const zip = join(dir, 'kubesweep.zip');
    expect(statSync(zip).size).toBeLessThan(1_500_000);
    const root = tempDir('unzipped');
    await run('unzip', ['-q', zip, '-d', root]);
    const files = readdirSync(root, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => relative(root, join(entry.parentPath, entry.name)));
    expect(files.filter((file) => !file.startsWith('dist/chunks/')).toSorted()).toEqual(
      ['THIRD-PARTY-NOTICES.txt', 'discover.js', 'package.json', 'summarize.js', 'sweep.js', 'worker.js'].map(
        (name) => `dist/${name}`,
      ),
    );
    for (const { Handler } of propertiesOf(stack, 'AWS::Lambda::Function')) {
      expect(files).toContain(Handler.replace(/\.handler$/, '.js'));
    }

    const { result } = await invoke('sweep', {}, { dist: join(root, 'dist'), env: aws.env });
    expect(result).toMatchObject({ schemaVersion: 1, clusters: [] });
  });
});

describe('by default', () => {
  const stack = deployed(lambda.template, aws);
  const { Schedule, ParameterChange, SilenceAlarm } = stack.Resources;

  test('one function, outside any VPC, sweeps every 15 minutes', () => {
    const [sweep, ...others] = propertiesOf(stack, 'AWS::Lambda::Function');
    expect(others).toEqual([]);
    expect(sweep).toMatchObject({ MemorySize: 1024, Timeout: 900 });
    expect(sweep).not.toHaveProperty('VpcConfig');
    expect(sweep.Environment.Variables).toEqual({
      KUBESWEEP_IN_VPC: 'false',
      KUBESWEEP_UNDO_KEY_ARN: 'arn:aws:kms:us-east-1:111111111111:key/undokey',
      KUBESWEEP_SHORT_TLS_HELLO: 'false',
      KUBESWEEP_SSM_PREFIX: '/kubesweep',
      KUBESWEEP_STORE: 's3://store',
      KUBESWEEP_TOPIC_ARN: TOPIC,
      KUBESWEEP_STACK: STACK,
      KUBESWEEP_CLUSTER_METRICS: 'false',
    });
    expect(Schedule!.Properties.ScheduleExpression).toBe('rate(15 minutes)');
    expect(SilenceAlarm!.Properties.EvaluationPeriods).toBe(1);
    expect(propertiesOf(stack, 'AWS::Logs::LogGroup')).toMatchObject([{ RetentionInDays: 30 }]);
    expect(propertiesOf(stack, 'AWS::SNS::Subscription')).toEqual([]);
  });

  test('both rules may invoke it', () => {
    expect(ParameterChange!.Properties.EventPattern).toEqual({
      source: ['aws.ssm'],
      'detail-type': ['Parameter Store Change'],
      detail: { name: [{ prefix: '/kubesweep/' }] },
    });
    expect(propertiesOf(stack, 'AWS::Lambda::Permission')).toEqual(
      ['schedule', 'parameterchange'].map((rule) => ({
        Action: 'lambda:InvokeFunction',
        FunctionName: functionArn('sweep'),
        Principal: 'events.amazonaws.com',
        SourceArn: `arn:aws:events:us-east-1:111111111111:rule/${rule}`,
      })),
    );
  });

  test('the role has no boundary, and no rights to decrypt, to networks or to chat', () => {
    expect(JSON.stringify(stack)).not.toMatch(/kms:Decrypt"|ec2:|ManagedPolicy|PermissionsBoundary|ChatPolicy/);
  });
});

describe('with every parameter set', () => {
  const stack = deployed(stepfunctions.template, aws);
  const { Schedule, ParameterChange, SilenceAlarm, FunctionRole, KeyPolicy, VpcPolicy } = stack.Resources;

  test('each takes effect', () => {
    const settings = {
      MemorySize: 512,
      Timeout: 600,
      VpcConfig: { SubnetIds: ['subnet-0000000a', 'subnet-0000000b'], SecurityGroupIds: ['sg-0000000c'] },
      Environment: { Variables: { KUBESWEEP_SSM_PREFIX: '/ops/sweep', KUBESWEEP_CLUSTER_METRICS: 'true' } },
    };
    expect(propertiesOf(stack, 'AWS::Lambda::Function')).toMatchObject([settings, settings, settings, settings]);
    expect(propertiesOf(stack, 'AWS::Logs::LogGroup').map((group) => group.RetentionInDays)).toEqual([7, 7, 7, 7]);
    expect(Schedule!.Properties.ScheduleExpression).toBe('rate(2 hours)');
    expect(ParameterChange!.Properties.EventPattern.detail).toEqual({ name: [{ prefix: '/ops/sweep/' }] });
    expect(SilenceAlarm!.Properties.EvaluationPeriods).toBe(5);
    expect(propertiesOf(stack, 'AWS::SNS::Subscription')).toEqual([
      { TopicArn: TOPIC, Protocol: 'email', Endpoint: 'ops@example.com' },
    ]);
  });

  test('every role has the boundary', () => {
    const { permissionsBoundary: boundary } = PARAMETERS.stepfunctions;
    expect(propertiesOf(stack, 'AWS::IAM::Role').map((role) => role.PermissionsBoundary)).toEqual([
      boundary,
      boundary,
      boundary,
    ]);
  });

  test('every function knows the chat topic, and may publish to it', async () => {
    const { Roles, PolicyDocument } = stack.Resources.ChatPolicy!.Properties;
    expect(Roles).toEqual([FunctionRole!.Properties.RoleName]);
    for (const { Environment } of propertiesOf(stack, 'AWS::Lambda::Function')) {
      const resource = Environment.Variables.KUBESWEEP_CHAT_TOPIC_ARN;
      expect(resource).toBe(PARAMETERS.stepfunctions.chatTopicArn);
      expect(await allows(PolicyDocument.Statement, { action: 'sns:Publish', resource })).toBe(true);
    }
  });

  test("the chat topic's key serves only that topic", async () => {
    const { chatKeyArn: resource, chatTopicArn } = PARAMETERS.stepfunctions;
    for (const action of ['kms:GenerateDataKey', 'kms:Decrypt']) {
      const may = (topic: string) =>
        allows(functionRights(stack), {
          action,
          resource,
          resourcePolicy: DEFAULT_KEY_POLICY,
          context: { 'kms:EncryptionContext:aws:sns:topicArn': topic },
        });
      expect([await may(chatTopicArn), await may(TOPIC)]).toEqual([true, false]);
    }
  });

  test('the key decrypts only our parameters', async () => {
    expect(KeyPolicy!.Properties.Roles).toEqual([FunctionRole!.Properties.RoleName]);
    const mayDecrypt = (name: string) =>
      allows(KeyPolicy!.Properties.PolicyDocument.Statement, {
        action: 'kms:Decrypt',
        resource: PARAMETERS.stepfunctions.kmsKeyArn,
        resourcePolicy: DEFAULT_KEY_POLICY,
        context: { 'kms:EncryptionContext:PARAMETER_ARN': `arn:aws:ssm:us-east-1:111111111111:parameter${name}` },
      });
    expect([await mayDecrypt('/ops/sweep/policy'), await mayDecrypt('/ops/password')]).toEqual([true, false]);
  });

  test('Lambda may make network interfaces, and our code may not', async () => {
    expect(FunctionRole!.Properties.ManagedPolicyArns).toEqual(['arn:aws:iam::111111111111:policy/vpcpolicy']);
    const statements = VpcPolicy!.Properties.PolicyDocument.Statement;
    const request = {
      action: 'ec2:CreateNetworkInterface',
      resource: 'arn:aws:ec2:us-east-1:111111111111:subnet/subnet-0a',
    };
    expect(await allows(statements, request)).toBe(true);
    const context = { 'lambda:SourceFunctionArn': functionArn('worker') };
    expect(await allows(statements, { ...request, context })).toBe(false);
  });
});

describe('the state machine', () => {
  const { Resources, Outputs } = deployed(stepfunctions.template, aws);
  const definition = JSON.parse(Resources.StateMachine!.Properties.DefinitionString);
  const { Discover, Sweep, Summarize } = definition.States;
  const tasks = [Discover, Sweep.ItemProcessor.States.Worker, Summarize];

  test('is valid Amazon States Language', () => {
    expect(validateAsl(definition).errors).toEqual([]);
  });

  test('bounds its concurrency, and retries only the faults of Lambda itself', () => {
    expect(Sweep).toMatchObject({ MaxConcurrency: 7, ToleratedFailureCount: 1_000_000 });
    for (const { Retry } of tasks) {
      expect(Retry.flatMap(({ ErrorEquals }: Json) => ErrorEquals)).toEqual(
        ['AWSLambda', 'ClientExecutionTimeout', 'SdkClient', 'Service', 'TooManyRequests'].map(
          (name) => `Lambda.${name}Exception`,
        ),
      );
    }
  });

  test('may be started by the rules, and may do what it does', async () => {
    const machine = Outputs.StateMachineArn!.Value;
    const start = { action: 'states:StartExecution', resource: machine };
    expect(await allows(statementsOf(Resources.TriggerRole!.Properties), start)).toBe(true);
    const needs = [
      start,
      { action: 'states:DescribeExecution', resource: `${machine.replace('stateMachine', 'execution')}/Sweep:0a` },
      { action: 's3:GetObject', resource: 'arn:aws:s3:::store/runs/0a/items.json' },
      ...tasks.map(({ Parameters }) => ({ action: 'lambda:InvokeFunction', resource: Parameters.FunctionName })),
    ];
    expect(await refused(needs, (need) => allows(statementsOf(Resources.StateMachineRole!.Properties), need))).toEqual(
      [],
    );
  });
});

describe.concurrent('nothing is packaged', () => {
  test('with a misspelt engine, or a bad value in the section of the stage', async () => {
    const dir = copyService();
    const file = join(dir, 'serverless.yml');
    writeFileSync(file, readFileSync(file, 'utf8').replace('params:\n', 'params:\n  prod: { memory: 1GB }\n'));
    const { code, stdout } = await serverless(dir, ['package', ...flagsOf({ engine: 'stepfunction' })]);
    expect(code).toBe(1);
    expect(stdout).toContain('engine: expected one of lambda, stepfunctions, not "stepfunction"');
    expect(stdout).toContain('memory: expected a whole number');
  });

  test('when the build fails', async () => {
    const dir = copyService(undefined, 'mkdir dist && touch dist/sweep.js && echo "a type error" && exit 1');
    const { code, stderr } = await serverless(dir, ['package']);
    expect(code).toBe(1);
    expect(stderr).toContain('a type error');
    expect(existsSync(join(dir, '.serverless/kubesweep.zip'))).toBe(false);
  });
});
