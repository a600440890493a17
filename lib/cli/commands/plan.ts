import type { Command } from 'commander';
import { InputError } from '../../base/errors.ts';
import { withoutOverrides } from '../../config/resolve.ts';
import { parseClusterArn } from '../../contract/cluster.ts';
import type { Report } from '../../contract/report.ts';
import { reportOf } from '../../fleet/report.ts';
import { startRun } from '../../fleet/start.ts';
import { DumpReader } from '../../kube/dump-reader.ts';
import { planDump } from '../../sweep/sweep-dump.ts';
import { readDumps } from '../dumps.ts';
import { command, nonEmpty, repeatable, withOptions } from '../flags.ts';
import { loadConfig, prepareRun } from '../setup.ts';
import type { Shell } from '../shell.ts';
import { narrowingOf, printReport, runSweeps, sweepOptions } from '../sweeping.ts';
import type { SweepFlags } from '../sweeping.ts';

type PlanFlags = SweepFlags & { from?: string[] };

export function planCommand(shell: Shell): Command {
  const from = repeatable(
    '--from <file-or-folder>',
    'plan from `kubectl get -o json` or `-o yaml`, with no cluster (- is standard input)',
    nonEmpty,
  );
  return withOptions(
    command(
      'plan',
      'Show what a sweep would change, and why. It only reads.',
      'plan -n shop --only pods',
      'plan --fleet -o html > plan.html',
      'plan --from dump.json --config policy.yaml',
    ),
    from.conflicts(['kubeconfig', 'context', 'allContexts', 'fleet']),
    sweepOptions(),
  ).action(async (flags: PlanFlags) => {
    await printReport(
      shell,
      await (flags.from ? planFromDumps(shell, flags.from, flags) : planLive(shell, flags)),
      flags,
    );
  });
}

async function planLive(shell: Shell, flags: PlanFlags): Promise<Report> {
  const { config, paused } = await loadConfig(shell, flags);
  const run = await prepareRun(shell, flags, config, { ...narrowingOf(flags), mode: 'plan', defaultMode: 'plan' });
  shell.catchInterrupts();
  return runSweeps(shell, run, { paused });
}

/** Here `--cluster` only says whose dump it is. */
async function planFromDumps(
  shell: Shell,
  files: readonly string[],
  { cluster: [name, ...others] = [], ...flags }: PlanFlags,
): Promise<Report> {
  if (others.length > 0) throw new InputError('a dump is of one cluster; give --cluster once');
  if (name !== undefined && !flags.config && !flags.ssm) {
    throw new InputError(
      'with --from, --cluster reads no policy from AWS; name one with --config FILE or --ssm PREFIX',
    );
  }
  const { config } = await loadConfig(shell, flags);
  const identity = name === undefined ? undefined : (parseClusterArn(name) ?? { name });
  const reader = new DumpReader(await readDumps(files));
  const run = await startRun(
    { ...(identity ? config : withoutOverrides(config)), paused: false },
    () => ({ targets: [{ identity: identity ?? { name: 'dump' } }] }),
    { ...narrowingOf(flags), mode: 'plan', defaultMode: 'plan' },
  );
  const clusters = await Promise.all(run.sweeps.map((sweep) => planDump(sweep, reader)));
  if (!identity && config.overrides.length + config.clusterLayers.length > 0) {
    const message = 'no overrides were applied, since the dump does not name its cluster';
    for (const { warnings } of clusters) warnings.push({ message, hint: 'Name it with --cluster NAME_OR_ARN.' });
  }
  return reportOf(run, clusters, { errors: [], warnings: [] });
}
