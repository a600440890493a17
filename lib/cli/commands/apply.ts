import type { Command } from 'commander';
import { InputError } from '../../base/errors.ts';
import type { Problem } from '../../base/problem.ts';
import { approvedBy, heldTo } from '../../fleet/approval.ts';
import type { Run } from '../../fleet/run.ts';
import { someOf } from '../../render/counts.ts';
import { describeChanges } from '../../render/fates.ts';
import { renderReport } from '../../render/report-table.ts';
import { topicsOf } from '../alerts.ts';
import { newCommand, nonEmpty, single, storeOption, withOptions, yesOption } from '../flags.ts';
import { optionalStore } from '../open-store.ts';
import { readPlanFile } from '../plan-file.ts';
import { loadConfigToApply } from '../policy.ts';
import { prepareRun } from '../setup.ts';
import type { Shell } from '../shell.ts';
import { narrowingOf, printReport, runSweeps, sweepOptions } from '../sweeping.ts';
import type { SweepFlags } from '../sweeping.ts';

type ApplyFlags = SweepFlags & { yes?: boolean; store?: string; plan?: string };

export function applyCommand(shell: Shell): Command {
  return withOptions(
    newCommand(
      'apply',
      'Show the plan, ask, and make those changes.',
      'apply --context staging --store ~/kubesweep-store',
      'apply --fleet --plan plan.json --yes -o json',
    ),
    single('--plan <file>', 'make only the changes of this plan, saved by `plan --out`', nonEmpty),
    yesOption(),
    storeOption(),
    sweepOptions(),
  ).action((flags: ApplyFlags) => apply(shell, flags));
}

async function apply(shell: Shell, flags: ApplyFlags): Promise<void> {
  if (flags.plan === '-' && flags.config === '-')
    throw new InputError('only one of --plan and --config can be standard input');
  const saved = flags.plan === undefined ? undefined : await readPlanFile(flags.plan);
  const store = await optionalStore(shell, flags);
  const { config, prefix, paused, warnings } = await loadConfigToApply(shell, flags);
  shell.mustBeAbleToAsk(flags.yes);
  const whole = await prepareRun(shell, flags, config, { ...narrowingOf(flags), defaultMode: 'apply' });
  whole.warnings.push(...warnings);
  if (!flags.fleet) whole.errors.push(...nothingToSweep(whole));
  const run = saved ? heldTo(saved, whole) : whole;
  // Only a whole run of the published policy can tell that a cluster has left the fleet.
  if (run.discovery && (flags.config ?? saved)) run.discovery.hasAllAccounts = false;
  const options = { prefix, paused, store, topics: topicsOf(shell, flags, { store, prefix }) };
  shell.catchInterrupts();
  // The report repeats these, but only once the changes are made.
  if (flags.yes || saved) shell.tell('warning', warnings);
  if (flags.yes || run.paused) {
    const approved = saved && approvedBy(saved, run);
    return printReport(shell, await runSweeps(shell, run, { ...options, approved }), flags);
  }

  const plan = saved ?? (await runSweeps(shell, onlyPlanning(run), { paused, futureStore: store }));
  // A saved plan may have been made during a freeze that has ended since.
  const approved = approvedBy(saved ?? { ...plan, clusters: plan.clusters.filter(({ frozen }) => !frozen) }, run);
  if (approved.size === 0 || shell.stop.aborted) {
    if (saved) shell.say('Nothing was changed: the plan has no change for a cluster that applies.');
    return printReport(shell, plan, flags);
  }

  shell.show(renderReport(plan, shell.stderr, { allRows: flags.allRows ?? false, allGroups: true }));
  const changes = describeChanges([...approved.values()].flat());
  shell.show('\n');
  const question = `Make ${changes} in ${someOf([...approved.keys()], false)}${store ? '' : ', with no archive'}?`;
  if (!(await shell.confirm(question))) return undefined;
  // A person may take minutes to answer, so everything is read and judged again. What they saw is the limit.
  return printReport(shell, await runSweeps(shell, run, { ...options, approved }), flags);
}

/** Whoever names clusters expects one to be swept. A script must not take it for success that none was. */
function nothingToSweep({ sweeps }: Run): Problem[] {
  if (sweeps.length === 0 || sweeps.some(({ target }) => !target.skip)) return [];
  const hint =
    'To hand a cluster from the fleet to another runner, keep it in the clusters section and give it `via: elsewhere`.';
  return [{ message: 'every cluster that was named is left out, so nothing was swept', hint }];
}

function onlyPlanning(run: Run): Run {
  return { ...run, sweeps: run.sweeps.map((sweep) => ({ ...sweep, mode: 'plan' })) };
}
