import type { Command } from 'commander';
import { isCollection, isNode, isScalar } from 'yaml';
import { InputError } from '../../base/errors.ts';
import { maskCredentials } from '../../base/text.ts';
import { listSettings, resolveBase } from '../../config/resolve.ts';
import type { Resolved } from '../../config/resolve.ts';
import { printable, toJson } from '../../render/terminal.ts';
import { toYaml, yamlDocument } from '../../render/yaml.ts';
import { configOptions, hasTarget, newCommand, outputOption, targetOptions, withOptions } from '../flags.ts';
import type { ConfigFlags, TargetFlags } from '../flags.ts';
import { loadConfig } from '../policy.ts';
import { inspectRun, onlySweepOf } from '../setup.ts';
import type { Shell } from '../shell.ts';

type ShowFlags = TargetFlags & ConfigFlags & { output: 'yaml' | 'json' };
type Effective = Pick<Resolved, 'settings'> & { layers: Readonly<Resolved['layers']>; subject: string };

export function configShowCommand(shell: Shell): Command {
  return withOptions(
    newCommand(
      'show',
      "Print a cluster's effective settings, and where each came from.",
      'config show --cluster prod',
      'config show --config policy.yaml --context staging',
    ),
    outputOption('yaml', 'json'),
    targetOptions(),
    configOptions(),
  ).action(async (flags: ShowFlags) => {
    const { settings, ...rest } = await effectiveSettings(shell, flags);
    const shown = { ...settings, proxyUrl: settings.proxyUrl && maskCredentials(settings.proxyUrl) };
    shell.print(flags.output === 'json' ? toJson(shown) : render({ ...rest, settings: shown }));
  });
}

async function effectiveSettings(shell: Shell, flags: ShowFlags): Promise<Effective> {
  const { config, warnings: leftOut } = await loadConfig(shell, flags);
  shell.tell('warning', leftOut);
  try {
    const { settings, layers, target, warnings } = onlySweepOf(await inspectRun(shell, flags, config));
    shell.tell('warning', warnings);
    return { settings, layers, subject: target.identity.arn ?? target.identity.name };
  } catch (error) {
    // Someone with no kubeconfig can still see what a policy comes to.
    if (hasTarget(flags) || !(error instanceof InputError)) throw error;
    shell.tell('warning', [{ message: `no override is applied: ${error.message}` }]);
    return { ...resolveBase(config), subject: 'a cluster that no override matches' };
  }
}

function render({ settings, layers, subject }: Effective): string {
  const document = yamlDocument(settings);
  document.commentBefore = ` The settings of ${printable(subject)}. What has no comment is a default.\n Retention that is not under revisions comes from the cluster's config-gc.`;
  for (const { path, origin } of listSettings(settings, layers)) {
    const node = document.getIn(path, true);
    if (isCollection(node) && node.items.every(isScalar)) node.flow = true;
    if (isNode(node) && origin !== 'default')
      node[isCollection(node) && !node.flow ? 'commentBefore' : 'comment'] = ` ${printable(origin)}`;
  }
  return toYaml(document);
}
