import type { Command } from 'commander';
import { relayDeployCommand } from '../../aws/eks-hints.ts';
import { Failure } from '../../base/errors.ts';
import { relayTemplate } from '../../onboarding/relay-template.ts';
import { yamlFile } from '../../render/yaml.ts';
import { configOptions, newCommand, nonEmpty, single, withOptions } from '../flags.ts';
import type { ConfigFlags } from '../flags.ts';
import { loadConfig } from '../policy.ts';
import { inspectRun, onlySweepOf } from '../setup.ts';
import type { Shell } from '../shell.ts';

/** The build puts the bundle of `handlers/relay.ts` here. */
declare const RELAY_CODE: string;

export function relayCommand(shell: Shell): Command {
  return withOptions(
    newCommand(
      'relay',
      "Print a CloudFormation template for the function that reaches a cluster's private endpoint.",
      'relay --cluster prod > relay.yaml',
    ),
    single('--cluster <name-or-arn>', 'an EKS cluster of the fleet', nonEmpty).makeOptionMandatory(),
    configOptions(),
  ).action(async ({ cluster: name, ...policy }: ConfigFlags & { cluster: string }) => {
    const flags = { ...policy, cluster: [name] };
    const run = await inspectRun(shell, flags, (await loadConfig(shell, flags)).config);
    const { target, settings } = onlySweepOf(run);
    const found = run.discovery?.clusters.find(({ cluster }) => cluster.arn === target.identity.arn);
    if (!found || !('place' in found)) throw target.failure ?? new Failure(`EKS did not describe ${name}`);

    const { cluster } = found;
    const comment = [
      `kubesweep's relay for ${cluster.arn}. Save this as relay.yaml, and deploy it in account ${cluster.account}:`,
      `  ${relayDeployCommand(cluster)}`,
    ];
    shell.print(yamlFile(comment, [relayTemplate(cluster, RELAY_CODE)]));
    if (settings.via !== 'relay')
      shell.say(`Once it is deployed, set \`via: relay\` for ${cluster.name} in the policy.`);
  });
}
