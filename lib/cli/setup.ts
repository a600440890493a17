import type { Cached } from '../base/cached.ts';
import { InputError } from '../base/errors.ts';
import { NO_POLICY, parsePolicy } from '../config/config.ts';
import type { Config } from '../config/config.ts';
import { MAX_DOCUMENT_BYTES } from '../config/document.ts';
import type { Source } from '../config/document.ts';
import { normalizePrefix, prefixFrom } from '../config/parameters.ts';
import type { RemoteConfig } from '../config/remote.ts';
import { targetsOf } from '../fleet/clusters/contexts.ts';
import type { Request, Run } from '../fleet/run.ts';
import { startRun } from '../fleet/start.ts';
import type { FindFleet } from '../fleet/start.ts';
import type { ClusterSweep } from '../sweep/target.ts';
import type { ConfigFlags, TargetFlags } from './flags.ts';
import { readSource } from './read-source.ts';
import type { Shell } from './shell.ts';

// From flags to a policy and its clusters. The AWS SDK and the kubeconfig library are loaded only when they are used.

export interface Loaded {
  config: Config;
  /** Set where the policy came from Parameter Store. */
  paused?: Cached<boolean>;
}

export function readPolicy(file: string): Promise<Source> {
  return readSource(file, {
    mostBytes: MAX_DOCUMENT_BYTES,
    ifLarger: 'check that this is the policy, and use patterns in place of long lists',
    ifEmpty: 'check what wrote it (a policy with only the defaults is written {})',
  });
}

export async function openRemote(shell: Shell, { ssm }: ConfigFlags): Promise<RemoteConfig> {
  const prefix = ssm ? normalizePrefix(ssm) : prefixFrom(process.env);
  return new (await import('../config/remote.ts')).RemoteConfig(shell.aws, prefix);
}

function isEks({ cluster, fleet }: TargetFlags): boolean {
  return Boolean(cluster ?? fleet);
}

export function hasTarget(flags: TargetFlags): boolean {
  return isEks(flags) || Boolean(flags.kubeconfig ?? flags.context ?? flags.allContexts);
}

export async function loadConfig(shell: Shell, flags: ConfigFlags & TargetFlags): Promise<Loaded> {
  if (flags.config) return { config: parsePolicy(await readPolicy(flags.config)) };
  if (!flags.ssm && !isEks(flags)) return { config: parsePolicy(NO_POLICY) };
  return (await openRemote(shell, flags)).load();
}

async function findFleet(shell: Shell, flags: TargetFlags): Promise<FindFleet> {
  if (isEks(flags)) return (await import('../fleet/clusters/discovery.ts')).findInEks(shell.aws);
  const { loadContexts } = await import('../kube/kubeconfig.ts');
  const choice = { kubeconfig: flags.kubeconfig, names: flags.allContexts ? ('all' as const) : (flags.context ?? []) };
  return ({ fleet }) => ({ targets: targetsOf(loadContexts(choice), fleet) });
}

export async function prepareRun(shell: Shell, flags: TargetFlags, config: Config, request: Request): Promise<Run> {
  return startRun(config, await findFleet(shell, flags), { ...request, clusters: flags.cluster });
}

/** For the commands that are no sweep, which `paused` does not stop. Their sweeps have the mode that `apply` would. */
export function inspectRun(shell: Shell, flags: TargetFlags, config: Config): Promise<Run> {
  return prepareRun(shell, flags, { ...config, paused: false }, { defaultMode: 'apply' });
}

export async function oneSweep(shell: Shell, flags: ConfigFlags & TargetFlags): Promise<ClusterSweep> {
  return onlySweepOf(await inspectRun(shell, flags, (await loadConfig(shell, flags)).config));
}

export function onlySweepOf({ sweeps, errors }: Run): ClusterSweep {
  if (sweeps.length === 1 && sweeps[0]) return sweeps[0];
  throw new InputError(
    `this command takes one cluster, and the target has ${sweeps.length}; choose one with --context or --cluster`,
    ...errors.map(({ message }) => message),
  );
}
