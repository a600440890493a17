import { expect, test } from 'vitest';
import { fileWith } from '../cli/helpers.ts';
import { addRelay } from '../support/aws/relay.ts';
import { evictedPod, runCli } from '../support/index.ts';
import { useControlPlane, useLocalAws } from '../support/vitest/use.ts';
import { deployed } from './cloudformation.ts';
import { allows, statementsOf } from './iam.ts';
import { printedRelay } from './relay-template.ts';

const plane = await useControlPlane();
const aws = await useLocalAws();

test.for(['prod', 'x'.repeat(100)])("the template's own code and name are a working relay for %s", async (name) => {
  const { cluster, text, template } = await printedRelay(aws, plane, name);
  const { FunctionName, Code, Environment } = template.Resources.Relay!.Properties;
  expect(FunctionName).toMatch(/^kubesweep-relay-[\w-]{1,48}$/);
  expect(Environment.Variables).toEqual({ KUBESWEEP_RELAY_SERVER: cluster.endpoint });
  // The most that CloudFormation takes without a bucket. It takes no YAML aliases either.
  expect([Buffer.byteLength(text) < 51_200, /: [&*]\w+$/m.test(text)]).toEqual([true, false]);

  const module = fileWith(Code.ZipFile, 'index.cjs');
  const entry = fileWith(`export const { handler } = (await import('${module}')).default;`, 'entry.mjs');
  addRelay(aws, cluster, { file: entry, name: FunctionName });
  await plane.seed([evictedPod('shop/dead')]);
  await runCli(['apply', '--cluster', name, '--yes', '--config', fileWith('via: relay')], { env: aws.env });
  expect(await plane.names('Pod')).toEqual([]);
});

test("the relay's code may only write its own log", async () => {
  const { Role } = deployed((await printedRelay(aws, plane, 'prod')).template, aws).Resources;
  const own = { 'lambda:SourceFunctionArn': 'arn:aws:lambda:us-east-1:111111111111:function:kubesweep-relay-prod' };
  const log = (name: string) => `arn:aws:logs:us-east-1:111111111111:log-group:/aws/lambda/${name}:log-stream:a`;
  const eni = { action: 'ec2:CreateNetworkInterface', resource: 'arn:aws:ec2:us-east-1:111111111111:subnet/subnet-0a' };
  const requests = [
    { action: 'logs:PutLogEvents', resource: log('kubesweep-relay-prod'), context: own },
    { action: 'logs:PutLogEvents', resource: log('kubesweep-relay-prod-2'), context: own },
    eni,
    { ...eni, context: own },
  ];
  const answers = await Promise.all(requests.map((request) => allows(statementsOf(Role!.Properties), request)));
  expect(answers).toEqual([true, false, true, false]);
});

test('a cluster with no private endpoint gets no template', async () => {
  const resourcesVpcConfig = { endpointPublicAccess: true, vpcId: 'vpc-0a', clusterSecurityGroupId: 'sg-0c' };
  await aws.eks.add('prod', plane, { resourcesVpcConfig });
  expect(await runCli(['relay', '--cluster', 'prod'], { env: aws.env })).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('endpointPrivateAccess=true'),
  });
});
