import type { Command } from 'commander';
import { InputError } from '../../base/errors.ts';
import { futileLayers } from '../../config/advice.ts';
import { cautionsOf } from '../../config/cautions.ts';
import { parsePolicy } from '../../config/config.ts';
import type { Config } from '../../config/config.ts';
import { whyRefused } from '../../contract/parameter-value.ts';
import { printable, toJson } from '../../render/terminal.ts';
import { command, configOptions, withOptions } from '../flags.ts';
import type { ConfigFlags } from '../flags.ts';
import { policyJsonSchema } from '../json-schema.ts';
import { loadConfig, readPolicy } from '../setup.ts';
import type { Shell } from '../shell.ts';
import { configPushCommand } from './config-push.ts';
import { configShowCommand } from './config-show.ts';

export function configCommand(shell: Shell): Command {
  return command(
    'config',
    'Check, show and publish the policy.',
    'config validate policy.yaml',
    'config push policy.yaml',
  )
    .addCommand(validateCommand(shell))
    .addCommand(configShowCommand(shell))
    .addCommand(schemaCommand(shell))
    .addCommand(configPushCommand(shell));
}

function validateCommand(shell: Shell): Command {
  return withOptions(
    command(
      'validate',
      'Check a policy, and list every problem.',
      'config validate policy.yaml',
      'config validate --ssm /kubesweep',
    ),
    configOptions(),
  )
    .argument('[file]', 'the same as --config')
    .action(async (file: string | undefined, flags: ConfigFlags) => {
      if ([file, flags.config, flags.ssm].filter(Boolean).length !== 1)
        throw new InputError('name one policy: a FILE, or --ssm PREFIX');
      const path = file ?? flags.config;
      const config = path ? await validateFile(shell, path) : (await loadConfig(shell, flags)).config;
      if (config.planOnly) shell.tell('warning', [{ message: config.planOnly }]);
      shell.tell('warning', [...cautionsOf(config), ...futileLayers(config)]);
      shell.print(`${printable(path ?? flags.ssm ?? '')} is valid.\n`);
    });
}

async function validateFile(shell: Shell, path: string): Promise<Config> {
  const source = await readPolicy(path);
  const config = parsePolicy(source);
  const refusal = whyRefused('a standard parameter', source.text, false);
  if (refusal) shell.tell('warning', [{ message: `\`config push\` would refuse ${source.origin}: ${refusal}` }]);
  return config;
}

function schemaCommand(shell: Shell): Command {
  return command(
    'schema',
    "Print the policy's JSON Schema, for editors.",
    'config schema > kubesweep.schema.json',
  ).action(() => {
    shell.print(toJson(policyJsonSchema()));
  });
}
