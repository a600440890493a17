import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { condaEnvironment, hasMicromamba, safeEnvironment, start, type Finished } from '../support/index.ts';
import { cached } from '../support/programs/cache.ts';
import type { Deployment, Json } from './cloudformation.ts';

const PACKAGES = ['opentofu=1.11.5', 'terraform-provider-aws=6.46.0', 'terraform-provider-archive=2.8.0'];

/** In CI the lack of micromamba is a failure. */
export const lacksTofu = !hasMicromamba() && !process.env.CI;

export async function tofu(dir: string, ...args: string[]): Promise<Finished> {
  const bin = await condaEnvironment('opentofu', PACKAGES);
  // Collecting garbage is much of what it costs to load the AWS provider's schema.
  const env = await safeEnvironment({ TF_CLI_CONFIG_FILE: '/dev/null', GOGC: '400' });
  return start(join(bin, 'tofu'), [args[0]!, '-no-color', ...args.slice(1)], { cwd: dir, env }).done;
}

/** Installs the providers from conda-forge's copies, so that no registry is asked. */
export async function init(dir: string): Promise<void> {
  const bin = await condaEnvironment('opentofu', PACKAGES);
  // OpenTofu looks under its own registry's name, and follows no link to another.
  const mirror = await cached(`mirror-of-${PACKAGES.join('-')}`, async (folder) => {
    const providers = join(bin, '../plugins/registry.terraform.io');
    cpSync(providers, join(folder, 'registry.opentofu.org'), { recursive: true, dereference: true });
  });
  const { code, stderr } = await tofu(dir, 'init', `-plugin-dir=${mirror}`);
  if (code !== 0) throw new Error(stderr);
}

export interface Resource {
  address: string;
  type: string;
  values: Json;
}

export interface Applied {
  resources: Resource[];
  outputs: Record<string, Json>;
}

const snakeCase = (name: string): string => name.replaceAll(/(?<=.)[A-Z]/g, '_$&').toLowerCase();

/** The variables that stand for these parameters of the stack. */
export const variablesOf = (parameters: Record<string, unknown>): Record<string, unknown> =>
  Object.fromEntries(
    Object.entries(parameters).map(([name, value]) => [
      snakeCase(name),
      name.endsWith('Ids') ? String(value).split(/,\s*/) : value,
    ]),
  );

export const eventsOf = (jsonLines: string): Json[] =>
  jsonLines
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

/** A root module that calls each of these, and gives all the outputs of each. */
export function writeRoot(dir: string, modules: Record<string, object>): void {
  const output = Object.fromEntries(Object.keys(modules).map((name) => [name, { value: `\${module.${name}}` }]));
  const terraform = { required_providers: { aws: { source: 'hashicorp/aws' } } };
  writeFileSync(join(dir, 'main.tf.json'), JSON.stringify({ terraform, module: modules, output }));
}

/**
 * Applies the root module with the AWS provider's own schema and checks, but no calls. `assigned` holds what AWS would
 * assign to the resource at each address. All modules go in one run, since loading the provider is what costs.
 */
export async function applyWithoutAws(
  dir: string,
  { account, region }: Deployment,
  assigned: Record<string, object>,
): Promise<Record<string, Applied>> {
  const overrides = Object.entries(assigned).map(
    ([address, values]) => `override_resource {\n target = ${address}\n values = ${JSON.stringify(values)}\n}`,
  );
  writeFileSync(
    join(dir, 'apply.tftest.hcl'),
    `mock_provider "aws" {
       mock_data "aws_partition" { defaults = { partition = "aws" } }
       mock_data "aws_region" { defaults = { region = "${region}" } }
       mock_data "aws_caller_identity" { defaults = { account_id = "${account}" } }
     }
     ${overrides.join('\n')}
     run "apply" {}`,
  );
  const { code, stdout } = await tofu(dir, 'test', '-json', '-verbose');
  const events = eventsOf(stdout);
  if (code !== 0)
    throw new Error(
      JSON.stringify(
        events.flatMap(({ diagnostic }) => diagnostic ?? []),
        null,
        2,
      ),
    );

  const { root_module: root, outputs } = events.find(({ type }) => type === 'test_state').test_state.values;
  return Object.fromEntries(
    root.child_modules.map((module: Json) => {
      const name = module.address.replace('module.', '');
      return [name, { resources: resourcesOf(module), outputs: outputs[name].value }];
    }),
  );
}

const resourcesOf = ({ resources = [], child_modules: children = [] }: Json): Resource[] => [
  ...resources,
  ...children.flatMap(resourcesOf),
];
