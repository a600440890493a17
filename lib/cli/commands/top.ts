import { Option } from 'commander';
import type { Command } from 'commander';
import { DAY, Duration } from '../../base/duration.ts';
import { InputError } from '../../base/errors.ts';
import { DIMENSIONS } from '../../contract/top.ts';
import type { Dimension, Top } from '../../contract/top.ts';
import { Tally } from '../../inspect/tally.ts';
import { countRemovals, tallyLitter } from '../../inspect/top.ts';
import type { Problems } from '../../inspect/top.ts';
import { toJson } from '../../render/terminal.ts';
import { renderTop, topRecords } from '../../render/top.ts';
import type { TopWords } from '../../render/top.ts';
import {
  allRowsOption,
  configOptions,
  hasTarget,
  narrowingOptions,
  newCommand,
  outputOption,
  storeOption,
  targetOptions,
  withOptions,
} from '../flags.ts';
import type { ConfigFlags, NarrowingFlags, TargetFlags } from '../flags.ts';
import { existingStore } from '../open-store.ts';
import { periodOf, periodOptions } from '../period.ts';
import type { PeriodFlags } from '../period.ts';
import { loadConfig } from '../policy.ts';
import { askEach } from '../progress.ts';
import { prepareRun } from '../setup.ts';
import type { Shell } from '../shell.ts';
import { narrowingOf } from '../sweeping.ts';

interface TopFlags extends TargetFlags, ConfigFlags, NarrowingFlags, PeriodFlags {
  by: Dimension;
  store?: string;
  output: 'table' | 'json' | 'csv';
  allRows?: boolean;
}

type Counting = Problems & { words: TopWords };

const A_MONTH = new Duration(30 * DAY);

export function topCommand(shell: Shell): Command {
  return withOptions(
    newCommand(
      'top',
      'Rank who makes the litter: what is there now or, from a store, what was removed. It only reads.',
      'top --fleet',
      'top --store s3://my-bucket --since 30d --by cause',
    ),
    new Option('--by <what>', 'what to rank').choices(DIMENSIONS).default(DIMENSIONS[0]),
    narrowingOptions(),
    outputOption('table', 'json', 'csv'),
    allRowsOption(),
    [storeOption(), ...periodOptions(A_MONTH)].map((option) => option.helpGroup('What was removed:')),
    targetOptions(),
    configOptions(),
  ).action(async (flags: TopFlags, self: Command) => {
    const count = asksOfStore(flags, self.getOptionValueSource('store') === 'cli') ? countStored : countLive;
    const tally = new Tally();
    const { words, ...problems } = await count(shell, flags, tally);
    const top: Top = { ...tally.rankedBy(flags.by), ...problems };

    if (flags.output === 'json') shell.print(toJson(top));
    else if (flags.output === 'csv') shell.print((await import('../../render/csv.ts')).toCsv(...topRecords(top)));
    else shell.print(renderTop(top, words, shell.stdout, flags.allRows ?? false));
    shell.tell('warning', top.warnings);
    shell.tell('error', top.errors);
  });
}

/** What was typed decides. $KUBESWEEP_STORE does so only where nothing was. */
function asksOfStore(flags: TopFlags, isStoreTyped: boolean): boolean {
  const asksLive = hasTarget(flags) || Boolean(flags.config ?? flags.ssm);
  const asksStored = isStoreTyped || Boolean(flags.since ?? flags.until);
  if (asksLive && asksStored)
    throw new InputError(
      'a target or a policy counts what is there now, and --store, --since or --until what was removed; give one or the other',
    );
  return asksStored || (!asksLive && Boolean(flags.store));
}

async function countLive(shell: Shell, flags: TopFlags, tally: Tally): Promise<Counting> {
  const { config, warnings } = await loadConfig(shell, flags);
  const request = { ...narrowingOf(flags), mode: 'plan', defaultMode: 'plan' } as const;
  const run = await prepareRun(shell, flags, { ...config, paused: false }, request);
  const clusters = await askEach(shell, run.sweeps, (sweep) => tallyLitter(sweep, tally, shell.stop));
  return {
    errors: [run, ...clusters].flatMap((each) => each.errors),
    warnings: [...warnings, ...[run, ...clusters].flatMap((each) => each.warnings)],
    words: { objects: 'found as litter now', day: 'LITTER SINCE' },
  };
}

async function countStored(shell: Shell, flags: TopFlags, tally: Tally): Promise<Counting> {
  const { since, until, words } = periodOf(flags, A_MONTH);
  const query = { since, until, namespaces: flags.namespace, policies: flags.only };
  const problems = await countRemovals(await existingStore(shell, flags), query, tally);
  return { ...problems, words: { objects: `removed ${words}`, day: 'REMOVED ON' } };
}
