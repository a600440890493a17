import type { Command } from 'commander';
import { DAY, Duration } from '../../base/duration.ts';
import { renderRuns } from '../../render/runs.ts';
import { toJson } from '../../render/terminal.ts';
import { readRuns } from '../../store/runs.ts';
import { newCommand, outputOption, storeOption, withOptions } from '../flags.ts';
import { existingStore } from '../open-store.ts';
import { periodOf, periodOptions } from '../period.ts';
import type { PeriodFlags } from '../period.ts';
import type { Shell } from '../shell.ts';

const A_WEEK = new Duration(7 * DAY);

export function runsCommand(shell: Shell): Command {
  return withOptions(
    newCommand(
      'runs',
      'List the runs that a store has reports of, newest first.',
      'runs --store s3://my-bucket --since 24h',
      'runs --since 2026-03-01 --until 2026-03-02 -o json',
    ),
    periodOptions(A_WEEK),
    storeOption(),
    outputOption('table', 'json'),
  ).action(async (flags: PeriodFlags & { store?: string; output: 'table' | 'json' }) => {
    const period = periodOf(flags, A_WEEK);
    const store = await existingStore(shell, flags);
    const { runs, errors } = await readRuns(store, period);
    if (flags.output === 'json') shell.print(toJson(runs));
    else if (runs.length > 0) shell.print(renderRuns(runs, shell.stdout));
    if (runs.length + errors.length === 0) shell.say(`${store.location} has no run that began ${period.words}.`);
    shell.tell('error', errors);
  });
}
