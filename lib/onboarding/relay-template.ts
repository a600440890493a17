import type { EksCluster } from '../aws/eks.ts';
import { relayName } from '../aws/relay-name.ts';
import { advice, command } from '../base/advice.ts';
import { Failure } from '../base/errors.ts';

// stack/terraform/modules/relay makes the same resources, and a test holds the two together.

const NETWORKING = [
  'ec2:AssignPrivateIpAddresses',
  'ec2:CreateNetworkInterface',
  'ec2:DeleteNetworkInterface',
  'ec2:DescribeNetworkInterfaces',
  'ec2:DescribeSubnets',
  'ec2:UnassignPrivateIpAddresses',
];

/** A CloudFormation template for one cluster's relay. `code` is a CommonJS module that exports its `handler`. */
export function relayTemplate({ name: cluster, region, account, endpoint, vpc }: EksCluster, code: string): object {
  if (!endpoint || !vpc)
    throw new Failure(`EKS tells no endpoint or VPC of ${cluster}`, { hint: 'Run this again when it is ACTIVE.' });
  if (!vpc.hasPrivateEndpoint) {
    throw new Failure(`${cluster} has no private endpoint, so a relay in its VPC could not reach it`, {
      hint: advice`Turn it on first: ${command(`aws eks update-cluster-config --region ${region} --name ${cluster} --resources-vpc-config endpointPrivateAccess=true`)}.`,
    });
  }
  const name = relayName(cluster);
  const arn = (service: string, path: string): object => ({
    'Fn::Sub': `arn:\${AWS::Partition}:${service}:${region}:${account}:${path}`,
  });
  const https = { IpProtocol: 'tcp', FromPort: 443, ToPort: 443 };
  const ownGroup = { 'Fn::GetAtt': 'SecurityGroup.GroupId' };
  // The cluster's own values are written here and not as defaults, since a stack that is deployed again keeps its old parameters.
  const clusterGroup = { 'Fn::If': ['HasOwnGroup', { Ref: 'ClusterSecurityGroupId' }, vpc.securityGroupId] };
  const subnets = { 'Fn::If': ['HasOwnSubnets', { 'Fn::Split': [',', { Ref: 'SubnetIds' }] }, vpc.subnetIds] };

  return {
    AWSTemplateFormatVersion: '2010-09-09',
    Description: `Passes kubesweep's requests to the private endpoint of the EKS cluster ${cluster}`,
    Parameters: {
      SubnetIds: {
        Type: 'String',
        Description:
          "Optional. Subnets in place of the cluster's, separated by commas. They need no route to the internet",
        Default: '',
      },
      ClusterSecurityGroupId: {
        Type: 'String',
        Description:
          "Optional. Another security group of the cluster's control plane. It gets a rule that admits the relay on port 443",
        Default: '',
      },
      PermissionsBoundary: {
        Type: 'String',
        Description: "Optional. The ARN of a policy that bounds the relay's role",
        Default: '',
      },
    },
    Conditions: {
      HasOwnSubnets: isSet('SubnetIds'),
      HasOwnGroup: isSet('ClusterSecurityGroupId'),
      HasBoundary: isSet('PermissionsBoundary'),
    },
    Resources: {
      SecurityGroup: {
        Type: 'AWS::EC2::SecurityGroup',
        Properties: {
          GroupDescription: name,
          VpcId: vpc.id,
          SecurityGroupEgress: [{ ...https, DestinationSecurityGroupId: clusterGroup }],
        },
      },
      Admission: {
        Type: 'AWS::EC2::SecurityGroupIngress',
        Properties: { Description: name, GroupId: clusterGroup, SourceSecurityGroupId: ownGroup, ...https },
      },
      Logs: {
        Type: 'AWS::Logs::LogGroup',
        Properties: { LogGroupName: `/aws/lambda/${name}`, RetentionInDays: 7 },
      },
      Role: {
        Type: 'AWS::IAM::Role',
        Properties: {
          PermissionsBoundary: { 'Fn::If': ['HasBoundary', { Ref: 'PermissionsBoundary' }, { Ref: 'AWS::NoValue' }] },
          AssumeRolePolicyDocument: policyOf({
            Effect: 'Allow',
            Principal: { Service: 'lambda.amazonaws.com' },
            Action: 'sts:AssumeRole',
          }),
          Policies: [
            {
              PolicyName: 'relay',
              PolicyDocument: policyOf(
                {
                  Effect: 'Allow',
                  Action: ['logs:CreateLogStream', 'logs:PutLogEvents'],
                  Resource: arn('logs', `log-group:/aws/lambda/${name}:*`),
                },
                { Sid: 'ForTheLambdaService', Effect: 'Allow', Action: NETWORKING, Resource: '*' },
                {
                  Sid: 'NotForTheCode',
                  Effect: 'Deny',
                  Action: NETWORKING,
                  Resource: '*',
                  Condition: { ArnLike: { 'lambda:SourceFunctionArn': arn('lambda', `function:${name}`) } },
                },
              ),
            },
          ],
        },
      },
      Relay: {
        Type: 'AWS::Lambda::Function',
        DependsOn: ['Logs', 'Admission'],
        Properties: {
          FunctionName: name,
          Description: "Passes kubesweep's requests to one API server",
          Runtime: 'nodejs24.x',
          Architectures: ['arm64'],
          Handler: 'index.handler',
          MemorySize: 512,
          Timeout: 75,
          Role: { 'Fn::GetAtt': 'Role.Arn' },
          Environment: { Variables: { KUBESWEEP_RELAY_SERVER: endpoint } },
          VpcConfig: { SubnetIds: subnets, SecurityGroupIds: [ownGroup] },
          Code: { ZipFile: code },
        },
      },
    },
    Outputs: { FunctionArn: { Value: { 'Fn::GetAtt': 'Relay.Arn' } } },
  };
}

function isSet(parameter: string): object {
  return { 'Fn::Not': [{ 'Fn::Equals': [{ Ref: parameter }, ''] }] };
}

function policyOf(...statements: object[]): object {
  return { Version: '2012-10-17', Statement: statements };
}
