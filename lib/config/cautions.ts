import { mayHaveBoth, mayOverlap } from '../base/match.ts';
import { ledBy } from '../base/problem.ts';
import type { Problem } from '../base/problem.ts';
import { COLLECTOR_NAMES, COLLECTORS } from '../collectors/index.ts';
import type { CollectorName } from '../collectors/index.ts';
import type { Config } from './config.ts';
import { eventsSection } from './kube-events.ts';
import { mergeLayers, valueAt } from './layers.ts';
import type { Layer } from './layers.ts';
import { listSettings } from './resolve.ts';
import type { Match } from './schema.ts';

const MOST_TOLD = 50;

/** One layer's share of one collector's settings. */
interface Section {
  origin: string;
  /** Unset for the base, which holds everywhere. */
  match: Match | undefined;
  /** Over the defaults alone, so that what is found in it was written in this layer. */
  own: unknown;
  overBase: unknown;
  /** The keys that it sets to a list. */
  lists: string[];
}

/**
 * What is valid, and dangerous or sure to be misread, in every layer. Each is told once, by the layer that says it,
 * however many clusters that layer is for.
 */
export function cautionsOf(config: Config): Problem[] {
  const found = [...COLLECTOR_NAMES.flatMap((name) => cautionsFor(name, config)), ...idleNotices(config)];
  if (found.length <= MOST_TOLD) return found;
  return [...found.slice(0, MOST_TOLD), { message: `the policy draws ${found.length - MOST_TOLD} more warnings` }];
}

function cautionsFor(name: CollectorName, config: Config): Problem[] {
  const collector = COLLECTORS[name];
  if (!collector.caution && !collector.lostProtections) return [];
  const sections = sectionsOf(name, config);
  return sections.flatMap((section, at) => [
    ...(collector.caution?.(section.own) ?? []).map((problem) => ledBy(section.origin, problem)),
    ...sections
      .slice(0, at)
      .filter((beneath) => replacesListOf(section, beneath))
      .flatMap((beneath) =>
        (collector.lostProtections?.(beneath.overBase, section.overBase) ?? []).map((problem) =>
          ledBy(`${section.origin} replaces a list of ${beneath.origin}`, problem),
        ),
      ),
  ]);
}

function sectionsOf(name: CollectorName, { base, overrides, clusterLayers }: Config): Section[] {
  const read = (...layers: Layer[]): unknown => COLLECTORS[name].settings.parse(valueAt(mergeLayers(layers), [name]));
  return [{ ...base, match: undefined }, ...overrides, ...clusterLayers]
    .filter(({ values }) => valueAt(values, [name]) !== undefined)
    .map((layer) => ({
      origin: layer.origin,
      match: layer.match,
      own: read(layer),
      overBase: read(base, layer),
      lists: listSettings(valueAt(layer.values, [name]), [])
        .filter(({ value }) => Array.isArray(value))
        .map(({ key }) => key),
    }));
}

/** One layer may set the notice and another turn Events on, so only a notice that no cluster can get is told. */
function idleNotices({ base, overrides, clusterLayers }: Config): Problem[] {
  const layers = [{ ...base, match: undefined }, ...overrides, ...clusterLayers].map(({ origin, match, values }) => ({
    origin,
    match,
    setsEnabled: valueAt(values, ['events', 'enabled']) !== undefined,
    ...eventsSection.parse(valueAt(values, ['events'])),
  }));
  return layers
    .filter(({ notice, setsEnabled, match }, at) => {
      const deciding = layers.slice(setsEnabled ? at : 0);
      return notice !== 'disabled' && !deciding.some((each) => each.enabled && mayShareCluster(match, each.match));
    })
    .map(({ origin }) =>
      ledBy(origin, {
        message: 'events.notice is set and events.enabled is false, so no notice is given',
        hint: 'Set events.enabled: true, or take events.notice out.',
      }),
    );
}

function replacesListOf(section: Section, beneath: Section): boolean {
  return section.lists.some((key) => beneath.lists.includes(key)) && mayShareCluster(section.match, beneath.match);
}

function mayShareCluster(a: Match = {}, b: Match = {}): boolean {
  return (
    (['name', 'account', 'region', 'status'] as const).every((key) => mayOverlap(a[key] ?? '*', b[key] ?? '*')) &&
    mayHaveBoth(a.tags ?? {}, b.tags ?? {})
  );
}
