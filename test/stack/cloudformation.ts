import { partitionOf } from '../support/aws/protocol.ts';

// oxlint-disable-next-line typescript/no-explicit-any -- a template is free-form, and the assertions give it its shape
export type Json = any;

export interface Template {
  Parameters?: Record<string, { Type: string; Default?: string }>;
  Conditions?: Record<string, Json>;
  Resources: Record<string, { Type: string; Properties: Json; [attribute: string]: Json }>;
  Outputs: Record<string, { Value: Json }>;
}

export interface Deployment {
  account: string;
  region: string;
  parameters?: Record<string, string>;
}

/** The template as CloudFormation would see it in one account and region. Throws on a dangling reference. */
export function deployed(template: Template, { account, region, parameters = {} }: Deployment): Template {
  const partition = partitionOf(region);
  const pseudo = { Partition: partition, Region: region, AccountId: account, NoValue: undefined };
  const values = new Map<string, Json>([
    ...Object.entries(pseudo).map(([name, value]) => [`AWS::${name}`, value] as const),
    ...Object.entries(template.Parameters ?? {}).map(
      ([name, { Type, Default }]) => [name, Type === 'CommaDelimitedList' ? Default?.split(',') : Default] as const,
    ),
    ...Object.entries(parameters),
  ]);

  function identify(id: string): { ref: string; arn: string } {
    const resource = template.Resources[id];
    if (!resource) throw new Error(`No resource ${id}`);
    const named = (property: string): string => evaluate(resource.Properties[property]) ?? id.toLowerCase();
    const regional = (service: string, path: string) => `arn:${partition}:${service}:${region}:${account}:${path}`;
    const byName = (ref: string, arn: string) => ({ ref, arn: `${arn}${ref}` });
    const byArn = (arn: string) => ({ ref: arn, arn });
    switch (resource.Type) {
      case 'AWS::S3::Bucket':
        return byName(named('BucketName'), `arn:${partition}:s3:::`);
      case 'AWS::IAM::Role':
        return byName(named('RoleName'), `arn:${partition}:iam::${account}:role/`);
      case 'AWS::Lambda::Function':
        return byName(named('FunctionName'), regional('lambda', 'function:'));
      case 'AWS::EC2::SecurityGroup':
        return byArn('sg-0d');
      case 'AWS::Events::Rule':
        return byName(named('Name'), regional('events', 'rule/'));
      case 'AWS::IAM::ManagedPolicy':
        return byArn(`arn:${partition}:iam::${account}:policy/${named('ManagedPolicyName')}`);
      case 'AWS::KMS::Key':
        return byName(id.toLowerCase(), regional('kms', 'key/'));
      case 'AWS::SNS::Topic':
        return byArn(regional('sns', named('TopicName')));
      case 'AWS::StepFunctions::StateMachine':
        return byArn(regional('states', `stateMachine:${named('StateMachineName')}`));
      default:
        throw new Error(`Cannot name a ${resource.Type}`);
    }
  }

  function lookUp(name: string): Json {
    if (values.has(name)) return values.get(name);
    const [id = '', attribute] = name.split('.');
    if (attribute && !['Arn', 'GroupId'].includes(attribute)) throw new Error(`Cannot get ${name}`);
    return attribute === 'Arn' ? identify(id).arn : identify(id).ref;
  }

  const holds = (condition: string): boolean => evaluate(template.Conditions![condition]);

  const intrinsics: Record<string, (argument: Json) => Json> = {
    Ref: lookUp,
    'Fn::GetAtt': (path) => lookUp([path].flat().join('.')),
    'Fn::If': ([condition, yes, no]) => evaluate(holds(condition) ? yes : no),
    'Fn::Not': ([condition]) => !evaluate(condition),
    'Fn::Equals': ([a, b]) => evaluate(a) === evaluate(b),
    'Fn::Join': ([glue, parts]) => evaluate(parts).join(glue),
    'Fn::Split': ([glue, text]) => evaluate(text).split(glue),
    'Fn::Select': ([index, list]) => evaluate(list)[index],
    'Fn::Sub': (argument) => {
      const [text, own = {}] = [argument].flat();
      return text.replaceAll(/\$\{([^}]+)\}/g, (_: string, name: string) => evaluate(own[name]) ?? lookUp(name));
    },
  };

  function evaluate(node: Json): Json {
    if (Array.isArray(node)) return node.map(evaluate).filter((item) => item !== undefined);
    if (typeof node !== 'object' || node === null) return node;
    const entries = Object.entries(node);
    const [name = '', argument] = entries[0] ?? [];
    if (name === 'Ref' || name.startsWith('Fn::')) return intrinsics[name]!(argument);
    return Object.fromEntries(
      entries.map(([key, value]) => [key, evaluate(value)]).filter(([, value]) => value !== undefined),
    );
  }

  return evaluate({ Resources: template.Resources, Outputs: template.Outputs });
}

export function propertiesOf({ Resources }: Template, type: string): Json[] {
  return Object.values(Resources).flatMap(({ Type, Properties }) => (Type === type ? [Properties] : []));
}
