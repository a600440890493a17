import { Option } from 'commander';
import type { Command } from 'commander';
import type { Duration } from '../../base/duration.ts';
import { InputError } from '../../base/errors.ts';
import { duration } from '../../base/values.ts';
import { withoutOverrides } from '../../config/resolve.ts';
import { parseClusterArn } from '../../contract/cluster.ts';
import type { Report } from '../../contract/report.ts';
import { changesIn } from '../../fleet/approval.ts';
import { reportOf } from '../../fleet/report.ts';
import { startRun } from '../../fleet/start.ts';
import { DumpReader } from '../../kube/dump/reader.ts';
import { planDump } from '../../sweep/plan-dump.ts';
import { readDumps } from '../dumps.ts';
import {
  checkedBy,
  detailedExitCodeOption,
  newCommand,
  nonEmpty,
  repeatable,
  single,
  storeOption,
  withOptions,
} from '../flags.ts';
import { optionalStore } from '../open-store.ts';
import { writePlanFile } from '../plan-file.ts';
import { loadConfig } from '../policy.ts';
import { prepareRun } from '../setup.ts';
import { EXIT } from '../shell.ts';
import type { Shell } from '../shell.ts';
import { narrowingOf, printReport, runSweeps, sweepOptions } from '../sweeping.ts';
import type { SweepFlags } from '../sweeping.ts';

type PlanFlags = SweepFlags & {
  from?: string[];
  out?: string;
  store?: string;
  at?: Duration;
  detailedExitcode?: boolean;
};

export function planCommand(shell: Shell): Command {
  const from = repeatable(
    '--from <file-or-folder>',
    'plan from `kubectl get -o json` or `-o yaml`, with no cluster (- is standard input)',
    nonEmpty,
  );
  return withOptions(
    newCommand(
      'plan',
      'Show what a sweep would change, and why. It only reads.',
      'plan -n shop --only pods',
      'plan --fleet --out plan.json -o markdown',
      'plan --at +24h -o html > tomorrow.html',
      'plan --from dump.json --config policy.yaml',
    ),
    from.conflicts(['kubeconfig', 'context', 'allContexts', 'fleet']),
    single('--out <file>', 'also save the plan as JSON, for `apply --plan`', nonEmpty),
    new Option('--at <duration>', 'judge as if it were this much later, such as +24h').argParser(checkedBy(duration)),
    storeOption(),
    detailedExitCodeOption('changes'),
    sweepOptions(),
  ).action(async (flags: PlanFlags) => {
    const plan = await (flags.from ? planFromDumps(shell, flags.from, flags) : planLive(shell, flags));
    if (flags.at)
      plan.warnings.push({
        message: `judged as if it were ${flags.at.toString()} later, and nothing else had changed`,
      });
    await printReport(shell, plan, flags);
    if (flags.out) await writePlanFile(flags.out, plan);
    const hasChanges = plan.clusters.some((cluster) => changesIn(cluster).length > 0);
    if (flags.detailedExitcode && plan.status === 'ok' && hasChanges) shell.exitCode = EXIT.hasChanges;
  });
}

async function planLive(shell: Shell, flags: PlanFlags): Promise<Report> {
  const { config, warnings } = await loadConfig(shell, flags);
  const run = await prepareRun(shell, flags, config, {
    ...narrowingOf(flags),
    mode: 'plan',
    defaultMode: 'plan',
    whilePaused: true,
  });
  run.warnings.push(...warnings);
  shell.catchInterrupts();
  return runSweeps(shell, run, { aheadMs: flags.at?.ms, futureStore: await optionalStore(shell, flags) });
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
  const { config, warnings: leftOut } = await loadConfig(shell, flags);
  const identity = name === undefined ? undefined : (parseClusterArn(name) ?? { name });
  const reader = new DumpReader(await readDumps(files));
  const run = await startRun(
    { ...(identity ? config : withoutOverrides(config)), paused: false },
    () => ({ targets: [{ identity: identity ?? { name: 'dump' } }] }),
    { ...narrowingOf(flags), mode: 'plan', defaultMode: 'plan' },
  );
  const options = { aheadMs: flags.at?.ms, futureStore: await optionalStore(shell, flags) };
  const clusters = await Promise.all(run.sweeps.map((sweep) => planDump(sweep, reader, options)));
  if (!identity && config.overrides.length + config.clusterLayers.length > 0) {
    const message = 'no overrides were applied, since the dump does not name its cluster';
    for (const { warnings } of clusters) warnings.push({ message, hint: 'Name it with --cluster NAME_OR_ARN.' });
  }
  return reportOf(run, clusters, { errors: [], warnings: leftOut });
}
