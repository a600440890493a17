import { readFileSync } from 'node:fs';
import { parseDocument, visit, YAMLMap, Pair, isNode } from 'yaml';
import { arnOf, partitionOf, type Call } from '../support/aws/protocol.ts';
import { deployed, type Deployment, type Json, type Template } from './cloudformation.ts';

export interface Request {
  action: string;
  /** An ARN; `*` where the action takes no resource; for a trust policy, the caller's account root. */
  resource: string;
  context?: Record<string, string | undefined>;
}

function matches(patterns: string | string[], value: string | undefined): boolean {
  const expression = (glob: string) => glob.replaceAll(/[^\w*]/g, '\\$&').replaceAll('*', '.*');
  return value !== undefined && [patterns].flat().some((glob) => new RegExp(`^${expression(glob)}$`).test(value));
}

function applies({ Action, Resource, Principal, Condition = {} }: Json, request: Request): boolean {
  const conditionsHold = Object.entries<Json>(Condition).every(([operator, keys]) => {
    if (!/^(String|Arn)(Equals|Like)$/.test(operator)) throw new Error(`Cannot evaluate ${operator}`);
    return Object.entries<Json>(keys).every(([key, wanted]) => matches(wanted, request.context?.[key]));
  });
  return conditionsHold && matches(Action, request.action) && matches(Resource ?? Principal.AWS, request.resource);
}

export function allows(statements: Json[], request: Request): boolean {
  const effects = statements.filter((statement) => applies(statement, request)).map(({ Effect }) => Effect);
  return effects.includes('Allow') && !effects.includes('Deny');
}

export const statementsOf = (role: Json): Json[] =>
  role.Policies.flatMap((policy: Json) => policy.PolicyDocument.Statement);

/** What IAM is asked when this call is made. A call that is not listed here is one that nobody has thought about. */
export function requestOf(call: Call<Json>): Request {
  const { service, action, input } = call;
  const bucket = `arn:${partitionOf(call.region)}:s3:::${input.Bucket}`;
  const name = action === 'ListObjectsV2' ? 's3:ListBucket' : `${service}:${action}`;
  const resource = {
    'ssm:GetParametersByPath': arnOf('ssm', call, `parameter${input.Path}`),
    'ssm:GetParameter': arnOf('ssm', call, `parameter${input.Name}`),
    'eks:ListClusters': '*',
    'eks:DescribeCluster': arnOf('eks', call, `cluster/${input.name}`),
    'organizations:ListAccounts': '*',
    'organizations:ListAccountsForParent': '*',
    'organizations:ListOrganizationalUnitsForParent': '*',
    'sts:AssumeRole': input.RoleArn,
    'sns:Publish': input.TopicArn,
    's3:GetObject': `${bucket}/${input.Key}`,
    's3:PutObject': `${bucket}/${input.Key}`,
    's3:ListBucket': bucket,
  }[name];
  return { action: name, resource: resource ?? 'an unknown resource' };
}

/** Whether a member role's trust policy admits this role. */
export function admits(role: Json, callerArn: string, externalId?: string): boolean {
  return allows(role.AssumeRolePolicyDocument.Statement, {
    action: 'sts:AssumeRole',
    resource: callerArn.replace(/role\/.*/, 'root'),
    context: { 'aws:PrincipalArn': callerArn, 'sts:ExternalId': externalId },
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
