import { chmodSync, cpSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { beforeAll, describe, expect, test } from 'vitest';
import { ROOT } from '../package/checkout.ts';
import { builtFile, invoke, run, tempDir } from '../support/index.ts';
import { useControlPlane, useLocalAws } from '../support/vitest/use.ts';
import { deployed, type Json } from './cloudformation.ts';
import { fromCloudFormation, fromTerraform } from './comparable.ts';
import { memberTemplate } from './iam.ts';
import { printedRelay } from './relay-template.ts';
import { ENGINES, packaged, PARAMETERS, type Engine } from './service.ts';
import { applyWithoutAws, init, lacksTofu, tofu, variablesOf, writeRoot, type Applied } from './tofu.ts';

const aws = await useLocalAws();
const plane = await useControlPlane();
const roleArn = (name: string) => `arn:aws:iam::${aws.account}:role/${name}`;
const FunctionRoleArn = roleArn('kubesweep-prod-us-east-1-function');

const MEMBERS: Record<string, Record<string, string>> = {
  member_default: { FunctionRoleArn },
  member_bounded: { FunctionRoleArn, PermissionsBoundary: 'arn:aws:iam::aws:policy/ReadOnlyAccess' },
  member_with_all: {
    FunctionRoleArn: 'arn:aws:iam::222222222222:role/function',
    RoleName: 'janitor',
    ExternalId: 'our-fleet',
    OperatorRoleArn: 'arn:aws:iam::222222222222:role/operator',
    PermissionsBoundary: 'org/boundary',
  },
};

/** Too long for a function's name. */
const RELAYED = 'x'.repeat(60);
const RELAY_SERVER = 'https://private.example.com';

/** Edits to a copy of the module, each with the part of the comparison that must notice it. */
const DRIFT = [
  ['Right', 'role.tf', '"s3:PutObject"', '"s3:PutObject", "s3:DeleteObject"'],
  ['Lambda::Function', 'functions.tf', 'KUBESWEEP_STACK ', 'KUBESWEEP_STAGE '],
  ['Events::Rule', 'triggers.tf', '${local.ssm_prefix}/', '${local.ssm_prefix}'],
  ['CloudWatch::Alarm', 'monitoring.tf', '"breaching"', '"missing"'],
  ['S3::Bucket', 'modules/store/main.tf', 'days = 3,', 'days = 4,'],
  ['aws_sqs_queue', 'main.tf', 'locals {', 'resource "aws_sqs_queue" "extra" {}\nlocals {'],
] as const;

/** What AWS would assign, as `deployed` assigns it to the stack. */
function assignedIn(module: string): [string, object][] {
  const regional = (service: string, path: string) => ({
    arn: `arn:aws:${service}:${aws.region}:${aws.account}:${path}`,
  });
  return Object.entries({
    'aws_iam_role.function': { arn: FunctionRoleArn },
    'aws_iam_role.state_machine': { arn: roleArn('statemachinerole') },
    'aws_iam_role.trigger': { arn: roleArn('triggerrole') },
    'aws_sns_topic.alerts': regional('sns', 'kubesweep-prod'),
    'aws_sfn_state_machine.this': regional('states', 'stateMachine:kubesweep-prod'),
    'aws_cloudwatch_event_rule.schedule': regional('events', 'rule/schedule'),
    'aws_cloudwatch_event_rule.parameter_change': regional('events', 'rule/parameterchange'),
    'module.store.aws_kms_key.undo': regional('kms', 'key/undokey'),
    'module.store.aws_s3_bucket.this': { bucket: 'store', arn: 'arn:aws:s3:::store' },
  }).map(([address, values]) => [`module.${module}.${address}`, values]);
}

/** These paths of the repository, with the tests' build as `dist`. */
function copyInto(dir: string, paths: string[]): void {
  for (const path of paths) {
    cpSync(path === 'dist' ? dirname(builtFile('sweep')) : join(ROOT, path), join(dir, path), { recursive: true });
  }
}

describe.skipIf(lacksTofu)('the Terraform module', () => {
  let root: string;
  let applied: Record<string, Applied>;

  const stackOf = async (engine: Engine) => deployed((await packaged(engine)).template, aws);
  const valuesOf = (module: string, type: string): Json =>
    applied[module]!.resources.find((resource) => resource.type === type)!.values;

  beforeAll(async () => {
    root = tempDir('terraform');
    const installed = join(root, 'node_modules/kubesweep');
    copyInto(join(root, 'checkout'), ['stack', 'dist']);
    copyInto(join(root, 'drifted'), ['stack', 'dist']);
    copyInto(installed, JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')).files);
    // These stacks share a stage, as no real ones can, and so would all write one zip at once.
    for (const copy of ['checkout', 'drifted']) {
      const file = join(root, copy, 'stack/terraform/functions.tf');
      writeFileSync(file, readFileSync(file, 'utf8').replace('}.zip"', `}-${copy}.zip"`));
    }
    // As another machine might have it.
    utimesSync(join(installed, 'dist/sweep.js'), 1e9, 1e9);
    chmodSync(join(installed, 'dist/worker.js'), 0o775);
    for (const [, name, before, after] of DRIFT) {
      const file = join(root, 'drifted/stack/terraform', name);
      writeFileSync(
        file,
        readFileSync(file, 'utf8').replace(before, () => after),
      );
    }

    const source = './node_modules/kubesweep/stack/terraform';
    const stacks = {
      lambda: { source: './checkout/stack/terraform', ...variablesOf(PARAMETERS.lambda) },
      stepfunctions: { source, ...variablesOf(PARAMETERS.stepfunctions) },
      drifted: { source: './drifted/stack/terraform' },
    };
    const members = Object.entries(MEMBERS).map(([name, parameters]) => [
      name,
      { source: `${source}/modules/member-role`, ...variablesOf(parameters) },
    ]);
    const entry = {
      source: `${source}/modules/access-entry`,
      cluster_name: 'prod',
      principal_arn: '${module.lambda.function_role_arn}',
    };
    const relay = {
      source: `${source}/modules/relay`,
      cluster_name: RELAYED,
      cluster_endpoint: RELAY_SERVER,
      cluster_security_group_id: 'sg-0c',
      vpc_id: 'vpc-0a',
      subnet_ids: ['subnet-0a', 'subnet-0b'],
    };
    writeRoot(root, { ...stacks, ...Object.fromEntries(members), entry, relay });
    await init(root);
    applied = await applyWithoutAws(root, aws, {
      ...Object.fromEntries(Object.keys(stacks).flatMap(assignedIn)),
      'module.relay.aws_iam_role.relay': { name: 'relay-role', arn: roleArn('role') },
      'module.relay.aws_security_group.relay': { id: 'sg-0d' },
    });
  }, 900_000);

  test('is formatted, and valid without a warning', async () => {
    expect(await tofu(join(ROOT, 'stack/terraform'), 'fmt', '-check', '-recursive')).toMatchObject({
      code: 0,
      stdout: '',
    });
    expect(JSON.parse((await tofu(root, 'validate', '-json')).stdout)).toMatchObject({ valid: true, diagnostics: [] });
  });

  test.each(ENGINES)('makes what the stack makes, with engine %s', async (engine) => {
    expect(fromTerraform(applied[engine]!.resources)).toEqual(fromCloudFormation(await stackOf(engine)));
  });

  test.each(ENGINES)('has the outputs of the stack, with engine %s', async (engine) => {
    const { ServerlessDeploymentBucketName: _, ...outputs } = (await stackOf(engine)).Outputs;
    const values = Object.fromEntries(Object.entries(outputs).map(([name, { Value }]) => [name, Value]));
    expect(applied[engine]!.outputs).toEqual({ state_machine_arn: null, ...variablesOf(values) });
  });

  test('differs from the stack once a right, a variable, a trigger, an alarm or a resource is changed', async () => {
    const stack = fromCloudFormation(await stackOf('lambda'));
    const drifted = fromTerraform(applied.drifted!.resources);
    const differing = Object.keys(drifted).filter((type) => !isDeepStrictEqual(drifted[type], stack[type]));
    expect(new Set(differing)).toEqual(new Set(DRIFT.map(([type]) => type)));
  });

  test.each(Object.keys(MEMBERS))("makes the template's member role: %s", (name) => {
    const stack = deployed(memberTemplate(), { account: aws.account, region: aws.region, parameters: MEMBERS[name]! });
    expect(fromTerraform(applied[name]!.resources)).toEqual(fromCloudFormation(stack));
  });

  test('makes the relay that `kubesweep relay` prints', async () => {
    const { template } = await printedRelay(aws, plane, RELAYED);
    template.Resources.Relay!.Properties.Environment.Variables.KUBESWEEP_RELAY_SERVER = RELAY_SERVER;
    expect(fromTerraform(applied.relay!.resources)).toEqual(fromCloudFormation(deployed(template, aws)));
    const zip = join(root, valuesOf('relay', 'aws_lambda_function').filename);
    expect(await run('unzip', ['-p', zip, 'index.mjs'])).toBe(readFileSync(builtFile('relay'), 'utf8'));
  });

  test('puts the role in the group that rbac binds, with no access policy', () => {
    expect(applied.entry!.resources).toMatchObject([
      {
        type: 'aws_eks_access_entry',
        values: { cluster_name: 'prod', principal_arn: FunctionRoleArn, kubernetes_groups: ['kubesweep'] },
      },
    ]);
  });

  test('zips the same build to the same bytes, wherever it is and whatever its times and modes', () => {
    const [checkout, installed] = ENGINES.map((engine) => valuesOf(engine, 'aws_lambda_function').source_code_hash);
    expect(checkout).toMatch(/^\S{43}=$/);
    expect(installed).toBe(checkout);
  });

  test("zips the files of the stack's zip, and they run", async () => {
    const [ours, theirs] = [tempDir('unzipped'), tempDir('unzipped')];
    await run('unzip', ['-q', join(root, valuesOf('lambda', 'aws_lambda_function').filename), '-d', ours]);
    await run('unzip', ['-q', join((await packaged('lambda')).dir, 'kubesweep.zip'), '-d', theirs]);
    expect(readdirSync(ours, { recursive: true })).toEqual(readdirSync(join(theirs, 'dist'), { recursive: true }));

    const { result } = await invoke('sweep', {}, { dist: ours, env: aws.env });
    expect(result).toMatchObject({ schemaVersion: 1, clusters: [] });
  });
});
