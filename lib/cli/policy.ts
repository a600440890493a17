import type { Cached } from '../base/cached.ts';
import type { Problem } from '../base/problem.ts';
import { NO_POLICY, parsePolicy } from '../config/config.ts';
import type { Config } from '../config/config.ts';
import { MAX_DOCUMENT_BYTES } from '../config/document.ts';
import type { Source } from '../config/document.ts';
import { normalizePrefix, prefixFrom } from '../config/parameters.ts';
import type { RemoteConfig } from '../config/remote.ts';
import { verified } from '../config/verify.ts';
import { isEks } from './flags.ts';
import type { ConfigFlags, TargetFlags } from './flags.ts';
import { readSource } from './read-source.ts';
import type { Shell } from './shell.ts';

// From flags to a policy. The AWS SDK is loaded only when it is used.

export interface Loaded {
  config: Config;
  /** These two are set where a pause in Parameter Store binds the run. */
  prefix?: string;
  paused?: Cached<boolean>;
  /** What the flags leave out, though a scheduled run would heed it. */
  warnings: Problem[];
}

const ADD_SSM = 'Add --ssm PREFIX (for the usual stack: --ssm /kubesweep).';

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

/** With both `--config` and `--ssm`, the file takes the place of `<prefix>/policy`. */
export async function loadConfig(shell: Shell, flags: ConfigFlags & TargetFlags): Promise<Loaded> {
  const file = flags.config === undefined ? undefined : await readPolicy(flags.config);
  if (flags.ssm || (!file && isEks(flags))) {
    const { parameters, ...loaded } = await (await openRemote(shell, flags)).load(file);
    // With no file, a missing policy already makes every cluster only plan.
    const nothingThere = {
      message: `there is no parameter under ${loaded.prefix}, so neither a pause nor a cluster's own parameter was found`,
      hint: 'Check the account, the region and the prefix (--ssm).',
    };
    return { ...loaded, warnings: file && parameters.length === 0 ? [nothingThere] : [] };
  }
  const leftOut = {
    message: "the clusters' own parameters in Parameter Store were left out, so a scheduled run may do otherwise",
    hint: ADD_SSM,
  };
  return { config: await verified(parsePolicy(file ?? NO_POLICY)), warnings: isEks(flags) ? [leftOut] : [] };
}

/** The same for a run that writes, which a pause binds wherever the prefix is known. */
export async function loadConfigToApply(shell: Shell, flags: ConfigFlags & TargetFlags): Promise<Loaded> {
  const loaded = await loadConfig(shell, flags);
  const hasPrefix = Boolean(process.env.KUBESWEEP_SSM_PREFIX);
  if (loaded.paused || !(isEks(flags) || hasPrefix)) return loaded;
  if (isEks(flags) && hasPrefix) {
    const remote = await openRemote(shell, flags);
    const config = { ...loaded.config, ...(await remote.readPause()) };
    return { ...loaded, prefix: remote.prefix, paused: remote.watchPaused(), config };
  }
  const unbound = {
    message: 'no pause binds this run: `kubesweep pause` neither prevents nor stops it',
    hint: ADD_SSM,
  };
  return { ...loaded, warnings: [...loaded.warnings, unbound] };
}
