import type { Command } from 'commander';
import { InputError } from '../../base/errors.ts';
import { distinct } from '../../base/problem.ts';
import type { Config } from '../../config/config.ts';
import { isNamed } from '../../contract/cluster.ts';
import type { Diff } from '../../contract/diff.ts';
import type { Run } from '../../fleet/run.ts';
import { diffCluster, isDifference, pairsOf } from '../../inspect/diff.ts';
import { newRights } from '../../inspect/new-rights.ts';
import { settingChanges } from '../../inspect/setting-changes.ts';
import { renderDiff, renderDiffMarkdown } from '../../render/diff.ts';
import { toJson } from '../../render/terminal.ts';
import {
  allRowsOption,
  detailedExitCodeOption,
  narrowingOptions,
  newCommand,
  outputOption,
  ssmOption,
  targetOptions,
  withOptions,
} from '../flags.ts';
import type { ConfigFlags, NarrowingFlags, TargetFlags } from '../flags.ts';
import { loadConfig, openRemote } from '../policy.ts';
import { askEach } from '../progress.ts';
import { prepareRun } from '../setup.ts';
import { EXIT } from '../shell.ts';
import type { Shell } from '../shell.ts';
import { narrowingOf } from '../sweeping.ts';

interface DiffFlags extends TargetFlags, NarrowingFlags, Pick<ConfigFlags, 'ssm'> {
  output: 'table' | 'json' | 'markdown';
  allRows?: boolean;
  detailedExitcode?: boolean;
}

export function diffCommand(shell: Shell): Command {
  return withOptions(
    newCommand(
      'diff',
      'Compare two policies: their settings, their rights, and what each would change. It only reads.',
      'diff policy.yaml --fleet -o markdown',
      'diff old.yaml new.yaml --context staging',
    ),
    detailedExitCodeOption('differences'),
    narrowingOptions(),
    outputOption('table', 'json', 'markdown'),
    allRowsOption(),
    targetOptions(),
    ssmOption(),
  )
    .argument(
      '<file>',
      'the new policy, to compare with the one in Parameter Store; or the old one, if another follows',
    )
    .argument('[new]', 'the new policy')
    .usage('[options] [old] <new>')
    .action(async (first: string, second: string | undefined, flags: DiffFlags) => {
      const diff = await compare(shell, second === undefined ? [undefined, first] : [first, second], flags);
      const { output, allRows = false } = flags;
      shell.print(
        output === 'json'
          ? toJson(diff)
          : output === 'markdown'
            ? renderDiffMarkdown(diff)
            : renderDiff(diff, shell.stdout, allRows),
      );
      if ([diff, ...diff.clusters].some(({ errors }) => errors.length > 0)) shell.exitCode = EXIT.notOk;
      else if (flags.detailedExitcode && isDifference(diff)) shell.exitCode = EXIT.hasChanges;
    });
}

async function compare(
  shell: Shell,
  [oldFile, newFile]: [string | undefined, string],
  flags: DiffFlags,
): Promise<Diff> {
  if (oldFile === '-' && newFile === '-') throw new InputError('only one of the two policies can be standard input');
  const ssm = oldFile === undefined ? (await openRemote(shell, flags)).prefix : flags.ssm;
  const runUnder = async (file: string | undefined): Promise<Run & { config: Config }> => {
    const { config, warnings } = await loadConfig(shell, { ...flags, ssm, config: file });
    // A cluster that `--cluster` names may be in only one of the two fleets. Modes are those of a scheduled run.
    const request = { ...narrowingOf(flags), defaultMode: 'plan' } as const;
    const run = await prepareRun(shell, flags, { ...config, paused: false }, { ...request, mayLackClusters: true });
    return { ...run, config, warnings: [...run.warnings, ...warnings] };
  };
  const after = await runUnder(newFile);
  const before = await runUnder(oldFile);

  const pairs = pairsOf(before.sweeps, after.sweeps);
  const found = [...before.sweeps, ...after.sweeps].map(({ target }) => target.identity);
  const absent = flags.cluster?.filter((wanted) => !found.some((identity) => isNamed(identity, wanted))) ?? [];
  const errors = distinct([...before.errors, ...after.errors]);
  if (absent.length > 0)
    throw new InputError(
      ...absent.map((name) => `cluster ${name} is in neither policy's fleet; check the name`),
      ...errors.map(({ message }) => message),
    );

  const clusters = await askEach(shell, pairs, (pair) => diffCluster(pair, shell.stop));
  const settings = settingChanges(before.config, after.config, pairs);
  const { rights, warnings } = await newRights(before.config, after.config, after.sweeps, shell.stop);
  return {
    settings,
    rights,
    clusters,
    errors,
    warnings: distinct([...before.warnings, ...after.warnings, ...warnings]),
  };
}
