import type { Command } from 'commander';
import { clusterId } from '../../contract/cluster.ts';
import type { Action, Report } from '../../contract/report.ts';
import type { Run } from '../../fleet/run.ts';
import { plural } from '../../render/counts.ts';
import { renderReport } from '../../render/report-table.ts';
import { someOf } from '../../render/summary.ts';
import { command, storeOption, withOptions, yesOption } from '../flags.ts';
import { optionalStore } from '../open-store.ts';
import { loadConfig, prepareRun } from '../setup.ts';
import type { Shell } from '../shell.ts';
import { narrowingOf, printReport, runSweeps, sweepOptions } from '../sweeping.ts';
import type { SweepFlags } from '../sweeping.ts';

type ApplyFlags = SweepFlags & { yes?: boolean; store?: string };

export function applyCommand(shell: Shell): Command {
  return withOptions(
    command(
      'apply',
      'Show the plan, ask, and make those changes.',
      'apply --context staging --store ~/kubesweep-store',
      'apply --fleet --yes -o json',
    ),
    yesOption(),
    storeOption(),
    sweepOptions(),
  ).action((flags: ApplyFlags) => apply(shell, flags));
}

async function apply(shell: Shell, flags: ApplyFlags): Promise<void> {
  const store = await optionalStore(shell, flags);
  const { config, paused } = await loadConfig(shell, flags);
  shell.mustBeAbleToAsk(flags.yes);
  const run = await prepareRun(shell, flags, config, { ...narrowingOf(flags), defaultMode: 'apply' });
  shell.catchInterrupts();
  if (flags.yes) return printReport(shell, await runSweeps(shell, run, { paused, store }), flags);

  const plan = await runSweeps(
    shell,
    { ...run, sweeps: run.sweeps.map((sweep) => ({ ...sweep, mode: 'plan' })) },
    { paused },
  );
  const approved = changesIn(plan, run);
  if (approved.size === 0 || shell.stop.aborted) return printReport(shell, plan, flags);

  shell.show(renderReport(plan, shell.stderr, { allRows: flags.allRows ?? false, allGroups: true }));
  const changes = plural([...approved.values()].flat().length, 'change');
  const question = `\nMake ${changes} in ${someOf([...approved.keys()], false)}${store ? '' : ', with no archive'}?`;
  if (!(await shell.confirm(question))) return undefined;
  // A person may take minutes to answer, so everything is read and judged again. What they saw is the limit.
  return printReport(shell, await runSweeps(shell, run, { paused, store, approved }), flags);
}

/** By cluster id, for the clusters that may apply. */
function changesIn(plan: Report, { sweeps }: Run): Map<string, Action[]> {
  const changes = plan.clusters
    .filter((_, at) => sweeps[at]?.mode === 'apply')
    .map((cluster): [string, Action[]] => [
      clusterId(cluster),
      cluster.actions.filter(({ outcome, trial }) => outcome === 'planned' && !trial),
    ]);
  return new Map(changes.filter(([, actions]) => actions.length > 0));
}
