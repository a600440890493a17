import { getOrAdd, groupBy, isRecord, unique } from '../base/collections.ts';
import { InputError } from '../base/errors.ts';
import { hasAll, matchesAny } from '../base/match.ts';
import { namesOf } from '../contract/cluster.ts';
import type { ClusterIdentity } from '../contract/cluster.ts';
import type { Setting } from '../contract/setting.ts';
import type { Config } from './config.ts';
import { conflictOf } from './conflicts.ts';
import { mergeLayers, originOf } from './layers.ts';
import type { Layer } from './layers.ts';
import { settingsSchema } from './schema.ts';
import type { Match, Settings } from './schema.ts';

/** One cluster's effective settings. */
export interface Resolved {
  settings: Settings;
  /** The layers that made them, in order. */
  layers: Layer[];
  /** The origins of layers that may or may not be meant for it, and were left out. */
  undecided: string[];
}

/** Undefined where the answer turns on something that is not known of the cluster, or on which of its names is meant. */
export function matches(match: Match, cluster: ClusterIdentity): boolean | undefined {
  const answers = (['account', 'region', 'status'] as const).map((key) => {
    const [pattern, value] = [match[key], cluster[key]];
    return pattern === undefined || (value === undefined ? undefined : matchesAny([pattern], value));
  });
  const { name = '*', tags = {} } = match;
  const byName = unique(namesOf(cluster).map((known) => matchesAny([name], known)));
  answers.push(
    byName.length === 1 && (byName[0] || !cluster.isNameless) ? byName[0] : undefined,
    Object.keys(tags).length === 0 || (cluster.tags && hasAll(tags, cluster.tags)),
  );
  if (answers.includes(false)) return false;
  return answers.includes(undefined) ? undefined : true;
}

/** Most clusters of a fleet have the same layers, and so share one copy of their settings. */
const parsedByConfig = new WeakMap<Config, Map<string, Settings>>();

export function resolveSettings(config: Config, cluster: ClusterIdentity): Resolved {
  const byAnswer = groupBy([...config.overrides, ...config.clusterLayers], ({ match }) => matches(match, cluster));
  const layers = [config.base, ...(byAnswer.get(true) ?? [])];
  const undecided = (byAnswer.get(undefined) ?? []).map(({ origin }) => origin);
  const parsed = getOrAdd(parsedByConfig, config, () => new Map<string, Settings>());
  const origins = JSON.stringify(layers.map(({ origin }) => origin));
  const settings = getOrAdd(parsed, origins, () => settingsSchema.parse(mergeLayers(layers)));
  const conflict = conflictOf(settings);
  if (conflict) {
    throw new InputError(
      `cluster ${cluster.name} (from ${layers.map(({ origin }) => origin).join(', ')}): ${conflict}`,
    );
  }
  return { settings, layers, undecided };
}

export function withoutOverrides(config: Config): Config {
  return { ...config, overrides: [], clusterLayers: [] };
}

/** The settings of a cluster that no override or parameter is for. */
export function resolveBase(config: Config): Resolved {
  return resolveSettings(withoutOverrides(config), { name: 'any' });
}

/** Every setting that has a value, with the layer that gave it. */
export function listSettings(
  values: unknown,
  layers: readonly Layer[],
  path: readonly string[] = [],
): (Setting & { path: readonly string[] })[] {
  if (values === undefined) return [];
  if (isRecord(values) && Object.keys(values).length > 0) {
    return Object.entries(values).flatMap(([key, value]) => listSettings(value, layers, [...path, key]));
  }
  return [{ key: path.join('.'), path, value: values, origin: originOf(layers, path) ?? 'default' }];
}
