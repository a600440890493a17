import { InputError } from '../base/errors.ts';
import type { Config } from '../config/config.ts';
import type { Pause } from '../config/parameters.ts';
import { targetsOf } from '../fleet/clusters/contexts.ts';
import type { Request, Run } from '../fleet/run.ts';
import { startRun } from '../fleet/start.ts';
import type { FindFleet } from '../fleet/start.ts';
import type { ClusterSweep } from '../sweep/target.ts';
import { isEks } from './flags.ts';
import type { ConfigFlags, TargetFlags } from './flags.ts';
import { loadConfig } from './policy.ts';
import type { Shell } from './shell.ts';

// From flags to a run's clusters. The AWS SDK and the kubeconfig's code are loaded only when they are used.

async function findFleet(shell: Shell, flags: TargetFlags): Promise<FindFleet> {
  if (isEks(flags)) return (await import('../fleet/clusters/discovery.ts')).findInEks(shell.aws);
  const { loadContexts } = await import('../kube/kubeconfig.ts');
  const choice = { kubeconfig: flags.kubeconfig, names: flags.allContexts ? ('all' as const) : (flags.context ?? []) };
  return async ({ fleet }) => ({ targets: targetsOf(await loadContexts(choice), fleet) });
}

export async function prepareRun(shell: Shell, flags: TargetFlags, config: Config, request: Request): Promise<Run> {
  const named = { clusters: flags.cluster, takesElsewhere: flags.cluster !== undefined };
  return startRun(config, await findFleet(shell, flags), { ...request, ...named });
}

/** For the commands that are no sweep, which `paused` does not stop. Their sweeps have the mode that `apply` would. */
export function inspectRun(shell: Shell, flags: TargetFlags, config: Config): Promise<Run> {
  return prepareRun(shell, flags, { ...config, paused: false }, { defaultMode: 'apply' });
}

export async function oneSweep(shell: Shell, flags: ConfigFlags & TargetFlags): Promise<ClusterSweep & Pause> {
  const { config, warnings } = await loadConfig(shell, flags);
  const sweep = onlySweepOf(await inspectRun(shell, flags, config));
  const { paused, pausedUntil } = config;
  return { ...sweep, paused, pausedUntil, warnings: [...warnings, ...sweep.warnings] };
}

export function onlySweepOf({ sweeps, errors }: Run): ClusterSweep {
  if (sweeps.length === 1 && sweeps[0]) return sweeps[0];
  throw new InputError(
    `this command takes one cluster, and the target has ${sweeps.length}; choose one with --context or --cluster`,
    ...errors.map(({ message }) => message),
  );
}
