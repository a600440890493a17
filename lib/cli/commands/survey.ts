import path from 'node:path';
import { Option } from 'commander';
import type { Command } from 'commander';
import { ledBy } from '../../base/problem.ts';
import { shellWords } from '../../base/text.ts';
import type { Survey } from '../../contract/survey.ts';
import { surveyCluster } from '../../inspect/survey/index.ts';
import { NetworkAllowance } from '../../kube/allowance.ts';
import type { Flags } from '../../render/survey/overview.ts';
import { renderSuggestion } from '../../render/survey/suggestion.ts';
import { renderSurvey } from '../../render/survey/table.ts';
import { toJson } from '../../render/terminal.ts';
import { allRowsOption, configOptions, newCommand, outputOption, targetOptions, withOptions } from '../flags.ts';
import type { ConfigFlags, TargetFlags } from '../flags.ts';
import { loadConfig } from '../policy.ts';
import { askEach } from '../progress.ts';
import { prepareRun } from '../setup.ts';
import { EXIT } from '../shell.ts';
import type { Shell } from '../shell.ts';

interface SurveyFlags extends TargetFlags, ConfigFlags {
  output: 'table' | 'json' | 'markdown';
  allRows?: boolean;
  suggest?: boolean;
}

export function surveyCommand(shell: Shell): Command {
  return withOptions(
    newCommand(
      'survey',
      'Show what fills a cluster, what is safe to sweep, and what is stuck. It only reads, and needs no policy.',
      'survey',
      'survey --fleet -o markdown',
      'survey --suggest > suggested.yaml',
    ),
    new Option('--suggest', 'print the policy, with a trial of each collector that found litter').conflicts([
      'output',
      'allRows',
    ]),
    outputOption('table', 'json', 'markdown'),
    allRowsOption(),
    targetOptions(),
    configOptions(),
  ).action(async (flags: SurveyFlags) => {
    const { config, warnings, prefix } = await loadConfig(shell, flags);
    // A survey is for before there is a policy, so the lack of one is no warning.
    const asked = { ...config, paused: false, planOnly: undefined };
    const run = await prepareRun(shell, flags, asked, { mode: 'plan', defaultMode: 'plan' });
    const network = new NetworkAllowance();
    const clusters = await askEach(shell, run.sweeps, (sweep) => surveyCluster(sweep, shell.stop, network));
    const survey: Survey = { clusters, errors: run.errors, warnings: [...warnings, ...run.warnings] };

    if (flags.suggest) {
      shell.print(renderSuggestion(survey, config));
      for (const label of ['warning', 'error'] as const) {
        const ofClusters = clusters.flatMap((each) => each[`${label}s`].map((problem) => ledBy(each.name, problem)));
        shell.tell(label, [...survey[`${label}s`], ...ofClusters]);
      }
    } else shell.print(await render(shell, survey, flags, repeated(flags, prefix)));
    if ([survey, ...clusters].some(({ errors }) => errors.length > 0)) shell.exitCode = EXIT.notOk;
  });
}

async function render(shell: Shell, survey: Survey, flags: SurveyFlags, words: Flags): Promise<string> {
  if (flags.output === 'json') return toJson(survey);
  if (flags.output === 'table') return renderSurvey(survey, words, shell.stdout, flags.allRows ?? false);
  return (await import('../../render/survey/markdown.ts')).renderSurveyMarkdown(survey, words);
}

/** The next commands are for the same clusters and policy. `prefix` is set where Parameter Store was read. */
function repeated(flags: SurveyFlags, prefix: string | undefined): Flags {
  const given = (flag: string, values: string | readonly string[] = []): string[] =>
    [values].flat().flatMap((value) => [flag, value]);
  return {
    target: shellWords(
      ...given('--kubeconfig', flags.kubeconfig),
      ...given('--context', flags.context),
      ...given('--cluster', flags.cluster),
      ...(flags.allContexts ? ['--all-contexts'] : []),
      ...(flags.fleet ? ['--fleet'] : []),
    ),
    policy: shellWords(...given('--config', flags.config), ...given('--ssm', flags.ssm)),
    parameters: shellWords(...given('--ssm', prefix)),
    // The shell would empty the policy before it was read.
    file: path.basename(flags.config ?? '') === 'suggested.yaml' ? 'suggested-2.yaml' : 'suggested.yaml',
  };
}
