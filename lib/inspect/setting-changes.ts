import { groupBy, isRecord, unique } from '../base/collections.ts';
import { inline, maskCredentials } from '../base/text.ts';
import type { Config } from '../config/config.ts';
import { mergeLayers } from '../config/layers.ts';
import { settingsSchema } from '../config/schema.ts';
import type { Settings } from '../config/schema.ts';
import { weakens } from '../config/weakening.ts';
import type { SettingChange } from '../contract/diff.ts';
import type { Pair } from './diff.ts';

type UnplacedChange = Omit<SettingChange, 'where'>;

/** A selector is one setting, however many pairs it has. */
const WHOLE_MAPS = /(^|\.)(labels|tags|accountRegions)$/;

/**
 * The effective settings that differ, those that weaken a protection first. Each is told where it starts: in the policy
 * itself, else in an override, else in the clusters that only some layers together give it to.
 */
export function settingChanges(before: Config, after: Config, pairs: readonly Pair[]): SettingChange[] {
  const matches = unique([...before.overrides, ...after.overrides].map(({ match }) => inline(match)));
  const inBase = changesBetween(
    { clusters: before.fleet, ...settingsUnder(before) },
    { clusters: after.fleet, ...settingsUnder(after) },
  );
  const inOverrides = matches.map((match): ChangesAt => [
    `match ${match}`,
    changesBetween(settingsUnder(before, match), settingsUnder(after, match)),
  ]);
  const inClusters = pairs.map((pair): ChangesAt => [
    pair.cluster.target.identity.name,
    pair.before && pair.after ? changesBetween(pair.before.settings, pair.after.settings) : [],
  ]);

  const told = new Map<string, SettingChange>(inBase.map((change) => [JSON.stringify(change), change]));
  for (const scopes of [inOverrides, inClusters]) {
    const placed = scopes.flatMap(([place, changes]) => changes.map((change) => ({ place, change })));
    for (const [id, same] of groupBy(placed, ({ change }) => JSON.stringify(change))) {
      if (same[0] && !told.has(id)) told.set(id, { ...same[0].change, where: same.map(({ place }) => place) });
    }
  }
  return [...told.values()].toSorted((a, b) => Number(b.weakens) - Number(a.weakens));
}

type ChangesAt = [place: string, changes: UnplacedChange[]];

function settingsUnder({ base, overrides }: Config, match?: string): Settings {
  return settingsSchema.parse(mergeLayers([base, ...overrides.filter((each) => inline(each.match) === match)]));
}

function changesBetween(before: unknown, after: unknown, key = ''): UnplacedChange[] {
  if (JSON.stringify(before) === JSON.stringify(after)) return [];
  const [old, next] = [partsOf(before, key), partsOf(after, key)];
  if (old && next)
    return unique([...old.keys(), ...next.keys()]).flatMap((part) =>
      changesBetween(old.get(part), next.get(part), part),
    );
  return [{ key, before: shown(key, before), after: shown(key, after), weakens: weakens(key, before, after) }];
}

/** By their keys. Rules go by their names, so that a new one does not make the others look changed. */
function partsOf(value: unknown, key: string): Map<string, unknown> | undefined {
  if (key === 'rules' && Array.isArray(value))
    return new Map(value.filter(isRecord).map(({ name, ...rule }) => [`rules[${String(name)}]`, rule]));
  if (!isRecord(value) || WHOLE_MAPS.test(key)) return undefined;
  return new Map(Object.entries(value).map(([name, part]) => [key ? `${key}.${name}` : name, part]));
}

/** A diff is posted where many can read it. */
function shown(key: string, value: unknown): unknown {
  if (typeof value !== 'string') return value;
  return key === 'clusters.externalId' ? '***' : key === 'proxyUrl' ? maskCredentials(value) : value;
}
