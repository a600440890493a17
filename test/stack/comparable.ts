// Both deployments in one form: CloudFormation's properties by type, less what differs only in how it is written.
// Whatever either side has and this file does not know stays in, so it shows as a difference.
import type { Json, Template } from './cloudformation.ts';
import type { Resource } from './tofu.ts';

export type Comparable = Record<string, Json[]>;
type Entry = [type: string, properties: Json];

const isEmpty = (value: Json): boolean =>
  value === undefined || value === null || value === '' || (typeof value === 'object' && !Object.keys(value).length);

/** With no empty values, and with keys and lists in order. No list here has an order that matters. */
function tidy(node: Json): Json {
  if (typeof node !== 'object' || node === null) return node;
  if (Array.isArray(node)) return node.map(tidy).toSorted((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b)));
  const entries = Object.keys(node)
    .toSorted()
    .map((key) => [key, tidy(node[key])]);
  return Object.fromEntries(entries.filter(([, value]) => !isEmpty(value)));
}

function byType(entries: Entry[]): Comparable {
  const groups: Comparable = {};
  for (const [type, properties] of entries) (groups[type.replace('AWS::', '')] ??= []).push(properties);
  return tidy(groups);
}

/** One entry for each action on each resource, however the statements and policies are grouped. */
const rightsOf = (role: string, { Statement }: Json): Entry[] =>
  Statement.flatMap(({ Sid: _sid, Action, Resource, ...rest }: Json) =>
    [Action]
      .flat()
      .flatMap((action) => [Resource].flat().map((resource) => ['Right', { role, action, resource, ...rest }])),
  );

/** Each role trusts a different party, which names it where the two deployments' names differ. */
const trusted = ({ Statement: [{ Principal }] }: Json): string => Principal.Service ?? Principal.AWS;
const baseName = (arn: string): string => arn.replace(/.*[:/]/, '');
/** As text, since a document's lists do have an order. */
const documentOf = (json: string): string =>
  JSON.stringify(JSON.parse(json), (_key, value) =>
    value?.constructor === Object
      ? Object.fromEntries(
          Object.keys(value)
            .toSorted()
            .map((key) => [key, value[key]]),
        )
      : value,
  );

export function fromCloudFormation({ Resources }: Template): Comparable {
  const named = (name: string): Json =>
    Object.entries(Resources).find(
      ([id, { Properties }]) => id.toLowerCase() === name || Properties.RoleName === name,
    )![1].Properties;

  const forms: Record<string, (properties: Json) => Entry[]> = {
    'AWS::IAM::Role': ({ Policies, ManagedPolicyArns = [], ...role }) => [
      ['IAM::Role', role],
      ...[...Policies, ...ManagedPolicyArns.map(baseName).map(named)].flatMap(({ PolicyDocument }) =>
        rightsOf(trusted(role.AssumeRolePolicyDocument), PolicyDocument),
      ),
    ],
    'AWS::IAM::Policy': ({ Roles, PolicyDocument }) =>
      Roles.flatMap((role: string) => rightsOf(trusted(named(role).AssumeRolePolicyDocument), PolicyDocument)),
    'AWS::IAM::ManagedPolicy': () => [],
    'AWS::Lambda::Function': ({ Code: _code, Handler, ...rest }) => [
      ['Lambda::Function', { ...rest, Handler: baseName(Handler) }],
    ],
    'AWS::Lambda::Permission': (rest) => [
      ['Lambda::Permission', { ...rest, FunctionName: baseName(rest.FunctionName) }],
    ],
    'AWS::CloudWatch::Alarm': ({ Metrics = [], ...rest }) => [
      ['CloudWatch::Alarm', { ...rest, Metrics: Metrics.map((query: Json) => ({ ReturnData: true, ...query })) }],
    ],
    'AWS::CloudWatch::Dashboard': (rest) => [
      ['CloudWatch::Dashboard', { ...rest, DashboardBody: documentOf(rest.DashboardBody) }],
    ],
    'AWS::StepFunctions::StateMachine': (rest) => [
      ['StepFunctions::StateMachine', { ...rest, DefinitionString: documentOf(rest.DefinitionString) }],
    ],
  };
  return byType(
    Object.entries(Resources)
      // The Serverless CLI's own bucket holds the zip.
      .filter(([id]) => !id.startsWith('ServerlessDeploymentBucket'))
      .flatMap(([, { Type, Properties }]) => forms[Type]?.(Properties) ?? [[Type, Properties]]),
  );
}

const pascalCase = (name: string): string => name.replaceAll(/(?:^|_)(.)/g, (_, first) => first.toUpperCase());
/** The attributes whose names differ from CloudFormation's only in case. */
const pick = (values: Json, names: string): Json =>
  Object.fromEntries(names.split(' ').map((name) => [pascalCase(name), values?.[name]]));
const parsed = (json: string | null): Json => json && JSON.parse(json);
const dimensionsOf = ({ dimensions }: Json): Json[] =>
  Object.entries(dimensions ?? {}).map(([Name, Value]) => ({ Name, Value }));

const PORTS = 'description ip_protocol from_port to_port cidr_ipv4 cidr_ipv6';

function functionOf(values: Json): Json {
  return {
    ...pick(
      values,
      'function_name description handler runtime architectures memory_size timeout role layers reserved_concurrent_executions',
    ),
    Environment: { Variables: values.environment[0].variables },
    VpcConfig: pick(values.vpc_config[0], 'subnet_ids security_group_ids'),
  };
}

function targetOf(values: Json): Json {
  return {
    ...pick(values, 'arn role_arn input input_path input_transformer'),
    Id: values.target_id,
    RetryPolicy: pick(values.retry_policy[0], 'maximum_event_age_in_seconds maximum_retry_attempts'),
  };
}

function alarmOf(values: Json): Json {
  return {
    ...pick(
      values,
      'alarm_name alarm_description alarm_actions actions_enabled namespace metric_name statistic period',
    ),
    ...pick(values, 'comparison_operator threshold evaluation_periods datapoints_to_alarm treat_missing_data'),
    OKActions: values.ok_actions,
    Dimensions: dimensionsOf(values),
    Metrics: values.metric_query.map(({ metric: [metric], ...query }: Json) => ({
      ...pick(query, 'id expression return_data'),
      MetricStat: metric && {
        ...pick(metric, 'period stat'),
        Metric: { ...pick(metric, 'namespace metric_name'), Dimensions: dimensionsOf(metric) },
      },
    })),
  };
}

function lifecycleRuleOf({
  filter,
  expiration: [expiration],
  noncurrent_version_expiration: old,
  ...rule
}: Json): Json {
  return {
    ...pick(rule, 'id status'),
    Prefix: filter[0].prefix,
    ExpirationInDays: expiration.days || undefined,
    ExpiredObjectDeleteMarker: expiration.expired_object_delete_marker || undefined,
    NoncurrentVersionExpiration: pick(old[0], 'noncurrent_days'),
  };
}

/** Terraform makes a resource of each of these properties of a bucket. */
const BUCKET_PARTS: Record<string, (values: Json) => Json> = {
  aws_s3_bucket_versioning: (values) => ({
    VersioningConfiguration: pick(values.versioning_configuration[0], 'status'),
  }),
  aws_s3_bucket_lifecycle_configuration: ({ rule }) => ({
    LifecycleConfiguration: { Rules: rule.map(lifecycleRuleOf) },
  }),
  aws_s3_bucket_ownership_controls: ({ rule }) => ({
    OwnershipControls: { Rules: [pick(rule[0], 'object_ownership')] },
  }),
  aws_s3_bucket_public_access_block: (values) => ({
    PublicAccessBlockConfiguration: pick(
      values,
      'block_public_acls block_public_policy ignore_public_acls restrict_public_buckets',
    ),
  }),
  aws_s3_bucket_server_side_encryption_configuration: ({ rule }) => {
    const SSEAlgorithm = rule[0].apply_server_side_encryption_by_default[0].sse_algorithm;
    return {
      BucketEncryption: { ServerSideEncryptionConfiguration: [{ ServerSideEncryptionByDefault: { SSEAlgorithm } }] },
    };
  },
};

export function fromTerraform(resources: Resource[]): Comparable {
  const all = (type: string): Json[] =>
    resources.filter((resource) => resource.type === type).map(({ values }) => values);
  const trustOf = (role: string): Json =>
    parsed(all('aws_iam_role').find(({ name }) => name === role).assume_role_policy);

  const forms: Record<string, (values: Json) => Entry[]> = {
    aws_iam_role: ({ name, permissions_boundary: PermissionsBoundary }) => {
      // The templates let CloudFormation name these, and nothing outside refers to them.
      const RoleName = /-(machine|trigger)$|^relay-role$/.test(name) ? undefined : name;
      return [['IAM::Role', { RoleName, PermissionsBoundary, AssumeRolePolicyDocument: trustOf(name) }]];
    },
    aws_iam_role_policy: ({ role, policy }) => rightsOf(trusted(trustOf(role)), parsed(policy)),
    aws_lambda_function: (values) => [['Lambda::Function', functionOf(values)]],
    aws_lambda_permission: (values) => [
      ['Lambda::Permission', pick(values, 'action function_name principal source_arn')],
    ],
    aws_lambda_function_event_invoke_config: (values) => [
      [
        'Lambda::EventInvokeConfig',
        {
          ...pick(values, 'function_name maximum_retry_attempts maximum_event_age_in_seconds'),
          Qualifier: values.qualifier ?? '$LATEST',
        },
      ],
    ],
    aws_cloudwatch_log_group: (values) => [
      ['Logs::LogGroup', { LogGroupName: values.name, ...pick(values, 'retention_in_days') }],
    ],
    aws_cloudwatch_event_rule: (values) => {
      const Targets = all('aws_cloudwatch_event_target')
        .filter(({ rule }) => rule === values.name)
        .map(targetOf);
      const EventPattern = parsed(values.event_pattern);
      return [['Events::Rule', { ...pick(values, 'description schedule_expression state'), EventPattern, Targets }]];
    },
    aws_cloudwatch_metric_alarm: (values) => [['CloudWatch::Alarm', alarmOf(values)]],
    aws_cloudwatch_dashboard: (values) => [
      [
        'CloudWatch::Dashboard',
        { DashboardName: values.dashboard_name, DashboardBody: documentOf(values.dashboard_body) },
      ],
    ],
    aws_sfn_state_machine: ({ name, role_arn: RoleArn, definition }) => [
      ['StepFunctions::StateMachine', { StateMachineName: name, RoleArn, DefinitionString: documentOf(definition) }],
    ],
    aws_security_group: ({ id, description: GroupDescription, vpc_id: VpcId }) => {
      const SecurityGroupEgress = all('aws_vpc_security_group_egress_rule')
        .filter((rule) => rule.security_group_id === id)
        .map((rule) => ({ ...pick(rule, PORTS), DestinationSecurityGroupId: rule.referenced_security_group_id }));
      return [['EC2::SecurityGroup', { GroupDescription, VpcId, SecurityGroupEgress }]];
    },
    aws_vpc_security_group_egress_rule: () => [],
    aws_vpc_security_group_ingress_rule: (rule) => {
      const groups = { GroupId: rule.security_group_id, SourceSecurityGroupId: rule.referenced_security_group_id };
      return [['EC2::SecurityGroupIngress', { ...pick(rule, PORTS), ...groups }]];
    },
    aws_kms_key: (values) => [['KMS::Key', pick(values, 'description enable_key_rotation')]],
    aws_sns_topic: ({ name }) => [['SNS::Topic', { TopicName: name }]],
    aws_sns_topic_subscription: (values) => [['SNS::Subscription', pick(values, 'topic_arn protocol endpoint')]],
    aws_s3_bucket: () => [
      ['S3::Bucket', Object.assign({}, ...Object.entries(BUCKET_PARTS).flatMap(([type, part]) => all(type).map(part)))],
    ],
    aws_s3_bucket_policy: ({ bucket, policy }) => [
      ['S3::BucketPolicy', { Bucket: bucket, PolicyDocument: parsed(policy) }],
    ],
  };
  return byType(
    resources
      .filter(
        ({ address, type }) =>
          !address.includes('.data.') && !(type in BUCKET_PARTS) && type !== 'aws_cloudwatch_event_target',
      )
      .flatMap(({ type, values }) => forms[type]?.(values) ?? [[type, values]]),
  );
}
