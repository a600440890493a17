import * as z from 'zod';
import { compareText } from '../base/collections.ts';
import { timeText } from '../base/duration.ts';
import { InputError } from '../base/errors.ts';
import { expected, flag } from '../base/values.ts';
import { parseClusterArn } from '../contract/cluster.ts';
import { NO_POLICY, parseClusterLayer, parsePolicy } from './config.ts';
import type { Config } from './config.ts';
import type { Source } from './document.ts';
import { ACCOUNT_ID, REGION } from './fleet.ts';
import { describeIssues } from './issues.ts';
import type { Match } from './schema.ts';

const DEFAULT_PREFIX = '/kubesweep';

/** The prefix as Parameter Store wants it: one slash before it, none after. */
export function normalizePrefix(typed: string): string {
  const prefix = `/${typed.trim().split('/').filter(Boolean).join('/')}`;
  if (/^(\/[\w.-]+)+$/.test(prefix)) return prefix;
  throw new InputError(`"${typed}" is not a Parameter Store prefix; write a path such as ${DEFAULT_PREFIX}`);
}

export function prefixFrom(env: Readonly<Record<string, string | undefined>>): string {
  return normalizePrefix(env.KUBESWEEP_SSM_PREFIX || DEFAULT_PREFIX);
}

export function policyParameter(prefix: string): string {
  return `${prefix}/policy`;
}

export function clusterParameter(prefix: string, nameOrArn: string): string {
  const arn = parseClusterArn(nameOrArn);
  if (arn) return `${prefix}/clusters/${arn.account}/${arn.region}/${arn.name}`;
  if (/^[\w-]+$/.test(nameOrArn)) return `${prefix}/clusters/${nameOrArn}`;
  throw new InputError(`"${nameOrArn}" is neither the name nor the ARN of an EKS cluster`);
}

export function pausedParameter(prefix: string): string {
  return `${prefix}/paused`;
}

export type Pause = Pick<Config, 'paused' | 'pausedUntil'>;

const NOT_A_PAUSE = expected('true, false or a time such as 2026-03-01T14:30:00Z');
const endSchema = z.iso.datetime({ offset: true, ...NOT_A_PAUSE });
const pausedSchema = z.union([flag, endSchema], NOT_A_PAUSE);

/** The parameter holds true, false, or the time at which the pause ends. */
export function parsePaused({ origin, text }: Source, now: number): Pause {
  const { data, error } = pausedSchema.safeParse(text.trim());
  if (error) throw new InputError(...describeIssues(error, () => origin));
  if (typeof data === 'boolean') return { paused: data };
  return now < Date.parse(data) ? { paused: true, pausedUntil: timeText(Date.parse(data)) } : { paused: false };
}

/** Which clusters a parameter is for, if its name is a cluster's. */
function matchOf(prefix: string, parameter: string): Match | undefined {
  const [folder, ...path] = parameter.slice(prefix.length + 1).split('/');
  if (folder !== 'clusters') return undefined;
  if (path.length === 1) return { name: path[0] };
  const [account = '', region = '', name] = path;
  return path.length === 3 && ACCOUNT_ID.test(account) && REGION.test(region) ? { account, region, name } : undefined;
}

/**
 * Reads everything under a prefix. Throws with the problems of all parameters at once. `file` takes the policy's place, and
 * `now` tells whether a pause has ended.
 */
export function parseParameters(
  prefix: string,
  parameters: readonly Source[],
  { file, now = Date.now() }: { file?: Source | undefined; now?: number } = {},
): Config {
  const problems: string[] = [];
  const collecting = <T>(parse: () => T): T | undefined => {
    try {
      return parse();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      problems.push(...error.problems);
      return undefined;
    }
  };

  const stored = parameters.find(({ origin }) => origin === policyParameter(prefix));
  const policy = file ?? stored;
  const config = (policy && collecting(() => parsePolicy(policy))) ?? parsePolicy(NO_POLICY);
  if (!policy)
    config.planOnly = `${policyParameter(prefix)} does not exist, so the defaults hold and every cluster only plans`;

  const depth = ({ origin }: Source): number => origin.split('/').length;
  const others = parameters.filter((parameter) => parameter !== stored);
  for (const parameter of others.toSorted((a, b) => depth(a) - depth(b) || compareText(a.origin, b.origin))) {
    const match = matchOf(prefix, parameter.origin);
    if (parameter.origin === pausedParameter(prefix)) {
      Object.assign(
        config,
        collecting(() => parsePaused(parameter, now)),
      );
    } else if (match) {
      const sameName = config.clusterLayers.filter((layer) => layer.match.name === match.name);
      const layer = collecting(() =>
        parseClusterLayer(parameter, match, [config.base, ...config.overrides, ...sameName]),
      );
      if (layer) config.clusterLayers.push(layer);
    } else {
      problems.push(
        `${parameter.origin}: unknown parameter, which may be a misspelt protection; delete it, or name it ${prefix}/policy, ` +
          `${prefix}/paused, ${prefix}/clusters/<name> or ${prefix}/clusters/<account>/<region>/<name>`,
      );
    }
  }
  if (problems.length > 0) throw new InputError(...problems);
  return config;
}
