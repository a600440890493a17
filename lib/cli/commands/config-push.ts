import { Option } from 'commander';
import type { Command } from 'commander';
import { createTwoFilesPatch } from 'diff';
import { InputError } from '../../base/errors.ts';
import { maskCredentials } from '../../base/text.ts';
import type { Source } from '../../config/document.ts';
import { clusterParameter, parseParameters, policyParameter } from '../../config/parameters.ts';
import { verified } from '../../config/verify.ts';
import { paint, printable } from '../../render/terminal.ts';
import type { Style, Terminal } from '../../render/terminal.ts';
import { newCommand, nonEmpty, single, ssmOption, withOptions, yesOption } from '../flags.ts';
import type { ConfigFlags } from '../flags.ts';
import { openRemote, readPolicy } from '../policy.ts';
import type { Shell } from '../shell.ts';

type PushFlags = ConfigFlags & { cluster?: string; yes?: boolean; dryRun?: boolean };

const DIFF_STYLES: Readonly<Record<string, Style>> = { '+': 'good', '-': 'bad', '@': 'dim' };

export function configPushCommand(shell: Shell): Command {
  return withOptions(
    newCommand(
      'push',
      'Check a policy, show how it differs, and write it to Parameter Store.',
      'config push policy.yaml',
      'config push prod.yaml --cluster prod',
    ),
    single('--cluster <name-or-arn>', "write that cluster's own parameter, in place of the policy", nonEmpty),
    new Option('--dry-run', 'check it and show the difference, but write nothing'),
    yesOption(),
    single('--config <file>', 'the same as FILE', nonEmpty),
    ssmOption(),
  )
    .argument('[file]', 'the document, in YAML or JSON')
    .action(async (typed: string | undefined, flags: PushFlags) => {
      const file = typed ?? flags.config;
      if (!file || (typed && flags.config)) throw new InputError('name one FILE to push');
      const { origin, text } = await readPolicy(file);
      const remote = await openRemote(shell, flags);
      const name = flags.cluster ? clusterParameter(remote.prefix, flags.cluster) : policyParameter(remote.prefix);
      const parameters = await remote.read();
      await check(shell, remote.prefix, parameters, { origin: name, text }, origin);

      const before = parameters.find((parameter) => parameter.origin === name)?.text;
      if (before === text) return shell.say(`${name} is already the same.`);
      shell.print(renderDiff({ origin: name, text: before ?? '' }, { origin, text }, shell.stdout));
      if (flags.dryRun) {
        await remote.parameters.check({ name, value: text });
        return shell.say(`Nothing was written. Without --dry-run, this would be the new ${name}.`);
      }
      if (shell.canAsk && !flags.yes && !(await shell.confirm(`Write ${name}?`))) return undefined;
      await remote.parameters.write({ name, value: text });
      return shell.say(`Wrote ${name}. The next scheduled run uses it.`);
    });
}

/** The push must break nothing. What is broken already only warns, or two broken parameters could never be mended. */
async function check(
  shell: Shell,
  prefix: string,
  parameters: readonly Source[],
  pushed: Source,
  file: string,
): Promise<void> {
  const others = parameters.filter(({ origin }) => origin !== pushed.origin);
  const isOwn = (problem: string): boolean => problem.startsWith(`${pushed.origin}:`);
  const existing = new Set((await faultsIn(prefix, parameters)).filter((problem) => !isOwn(problem)));
  const problems = await faultsIn(prefix, [...others, pushed]);
  const caused = problems.filter((problem) => !existing.has(problem));
  if (caused.length > 0)
    throw new InputError(
      ...caused.map((problem) => (isOwn(problem) ? file + problem.slice(pushed.origin.length) : problem)),
    );
  shell.tell(
    'warning',
    problems.map((problem) => ({ message: `no run can start until this is mended too: ${problem}` })),
  );
}

async function faultsIn(prefix: string, parameters: readonly Source[]): Promise<readonly string[]> {
  try {
    await verified(parseParameters(prefix, parameters));
    return [];
  } catch (error) {
    if (error instanceof InputError) return error.problems;
    throw error;
  }
}

function renderDiff(before: Source, after: Source, terminal: Terminal): string {
  const patch = createTwoFilesPatch(before.origin, after.origin, before.text, after.text, undefined, undefined, {
    stripTrailingCr: true,
  });
  const lines = maskCredentials(patch)
    .trimEnd()
    .split(/\r?\n/)
    .filter((line) => !/^(={10}|\\ No newline)/.test(line));
  return lines.map((line) => `${paint(terminal, DIFF_STYLES[line.charAt(0)], printable(line))}\n`).join('');
}
