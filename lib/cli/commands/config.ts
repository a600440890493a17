import type { Command } from 'commander';
import { whyRefused } from '../../aws/parameter-value.ts';
import { InputError } from '../../base/errors.ts';
import { futileLayers, passedFreezes } from '../../config/advice.ts';
import { cautionsOf } from '../../config/cautions.ts';
import { parsePolicy } from '../../config/config.ts';
import { verified } from '../../config/verify.ts';
import { printable, toJson } from '../../render/terminal.ts';
import { configOptions, newCommand, withOptions } from '../flags.ts';
import type { ConfigFlags } from '../flags.ts';
import { policyJsonSchema } from '../json-schema.ts';
import { openRemote, readPolicy } from '../policy.ts';
import type { Shell } from '../shell.ts';
import { configPushCommand } from './config-push.ts';
import { configShowCommand } from './config-show.ts';

export function configCommand(shell: Shell): Command {
  return newCommand(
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
    newCommand(
      'validate',
      'Check a policy, and list every problem and warning.',
      'config validate policy.yaml',
      'config validate --ssm /kubesweep',
      'config validate policy.yaml --ssm /kubesweep',
    ),
    configOptions(),
  )
    .argument('[file]', 'the same as --config')
    .action((file: string | undefined, flags: ConfigFlags) => validate(shell, file, flags));
}

async function validate(shell: Shell, typed: string | undefined, flags: ConfigFlags): Promise<void> {
  const file = typed ?? flags.config;
  const subject = file ?? flags.ssm;
  if (!subject || (typed && flags.config)) throw new InputError('name one policy: a FILE, or --ssm PREFIX');
  const source = file === undefined ? undefined : await readPolicy(file);
  const config = await verified(
    source && !flags.ssm ? parsePolicy(source) : (await (await openRemote(shell, flags)).load(source)).config,
  );

  const refusal = source && whyRefused('a standard parameter', source.text, false);
  shell.tell('warning', [
    ...(config.planOnly ? [{ message: config.planOnly }] : []),
    ...(refusal ? [{ message: `${source.origin} cannot be pushed as it is: ${refusal}` }] : []),
    ...cautionsOf(config),
    ...futileLayers(config),
    ...passedFreezes(config, Date.now()),
  ]);
  shell.print(`${printable(subject)} is valid.\n`);
}

function schemaCommand(shell: Shell): Command {
  return newCommand(
    'schema',
    "Print the policy's JSON Schema, for editors.",
    'config schema > kubesweep.schema.json',
  ).action(() => {
    shell.print(toJson(policyJsonSchema()));
  });
}
