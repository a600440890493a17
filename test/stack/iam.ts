import { readFileSync } from 'node:fs';
import { runSimulation } from '@cloud-copilot/iam-simulate';
import { parseDocument, visit, YAMLMap, Pair, isNode } from 'yaml';
import { arnOf, partitionOf, type Call } from '../support/aws/protocol.ts';
import { deployed, type Deployment, type Json, type Template } from './cloudformation.ts';

export interface Request {
  action: string;
  /** An ARN, or `*` where the action takes no resource. */
  resource: string;
  context?: Record<string, string>;
  /** Default: a role in the resource's own account. */
  caller?: string;
  /** The statements of the resource's own policy. */
  resourcePolicy?: Json[];
}

const policyOf = (Statement: Json[]) => ({ Version: '2012-10-17', Statement });

/** Asks the simulator, which also refuses a policy that is not valid, and a resource that the action does not take. */
export async function allows(statements: Json[], request: Request): Promise<boolean> {
  const { action, resource, context, resourcePolicy } = request;
  const [, partition = 'aws', , , owner] = resource.split(':');
  const accountId = owner || '111111111111';
  const { caller = `arn:${partition}:iam::${accountId}:role/caller` } = request;
  const contextVariables = { 'aws:PrincipalArn': caller, 'aws:SecureTransport': 'true', ...context };
  const simulation = {
    request: { principal: caller, action, resource: { resource, accountId }, contextVariables },
    identityPolicies: [{ name: 'own', policy: policyOf(statements) }],
    resourcePolicy: resourcePolicy && policyOf(resourcePolicy),
    serviceControlPolicies: [],
    resourceControlPolicies: [],
  };
  // The simulator drops the keys of KMS's encryption context, whose names are free. It keeps a tag's, which match alike.
  const renamed = JSON.stringify(simulation).replaceAll('"kms:EncryptionContext:', '"aws:PrincipalTag/');
  const answer = await runSimulation(JSON.parse(renamed), {});
  if (answer.resultType === 'error') throw new Error(`${action} on ${resource}: ${JSON.stringify(answer.errors)}`);
  return answer.overallResult === 'Allowed';
}

/** Those of the requests that are not allowed. */
export async function refused<T>(requests: T[], isAllowed: (request: T) => Promise<boolean>): Promise<T[]> {
  const answers = await Promise.all(requests.map(isAllowed));
  return requests.filter((_, at) => !answers[at]);
}

/** All that the stack gives the function's role, from whichever policy. */
export const functionRights = ({ Resources }: Template): Json[] => [
  ...statementsOf(Resources.FunctionRole!.Properties),
  ...Object.values(Resources).flatMap(({ Type, Properties }) =>
    /^AWS::IAM::(Managed)?Policy$/.test(Type) ? Properties.PolicyDocument.Statement : [],
  ),
];

export const statementsOf = (role: Json): Json[] =>
  role.Policies.flatMap((policy: Json) => policy.PolicyDocument.Statement);

/** What IAM is asked when this call is made. A call that is not listed here is one that nobody has thought about. */
export function requestOf(call: Call<Json>): Request {
  const { service, action, input } = call;
  const bucket = `arn:${partitionOf(call.region)}:s3:::${input.Bucket}`;
  const name = { ListObjectsV2: 's3:ListBucket', Invoke: 'lambda:InvokeFunction' }[action] ?? `${service}:${action}`;
  const resource = {
    'ssm:GetParametersByPath': arnOf('ssm', call, `parameter${input.Path}`),
    'ssm:GetParameter': arnOf('ssm', call, `parameter${input.Name?.split(':')[0]}`),
    'ssm:PutParameter': arnOf('ssm', call, `parameter${input.Name}`),
    'eks:ListClusters': '*',
    'eks:DescribeCluster': arnOf('eks', call, `cluster/${input.name}`),
    'organizations:ListAccounts': '*',
    'organizations:ListAccountsForParent': '*',
    'organizations:ListOrganizationalUnitsForParent': '*',
    'sts:AssumeRole': input.RoleArn,
    'lambda:InvokeFunction': arnOf('lambda', call, `function:${input.FunctionName}`),
    'sns:Publish': input.TopicArn,
    's3:GetObject': `${bucket}/${input.Key}`,
    's3:PutObject': `${bucket}/${input.Key}`,
    's3:DeleteObject': `${bucket}/${input.Key}`,
    's3:ListBucket': bucket,
  }[name];
  return { action: name, resource: resource ?? 'an unknown resource' };
}

/** Whether a member role's trust policy admits this role, whose own policy allows it anything. */
export function admits(role: Json, caller: string, externalId?: string, action = 'sts:AssumeRole'): Promise<boolean> {
  return allows([{ Effect: 'Allow', Action: 'sts:*', Resource: '*' }], {
    action,
    caller,
    resource: `arn:${caller.split(':')[1]}:iam::999999999999:role/${role.RoleName}`,
    resourcePolicy: role.AssumeRolePolicyDocument.Statement,
    context: externalId ? { 'sts:ExternalId': externalId } : {},
  });
}

/** `stack/member-role.yml`, with each short form such as `!Sub` spelt out. */
export function memberTemplate(): Template {
  const document = parseDocument(readFileSync(new URL('../../stack/member-role.yml', import.meta.url), 'utf8'));
  visit(document, (_key, node) => {
    if (!isNode(node) || !node.tag?.startsWith('!')) return undefined;
    const long = new YAMLMap();
    long.add(new Pair(node.tag === '!Ref' ? 'Ref' : `Fn::${node.tag.slice(1)}`, node));
    node.tag = undefined;
    return long;
  });
  return document.toJS();
}

export const memberRole = (deployment: Deployment): Json =>
  deployed(memberTemplate(), deployment).Resources.MemberRole!.Properties;
