import { isLiteral, isSelected } from '../base/match.ts';
import type { Problem } from '../base/problem.ts';
import { COLLECTORS, enabledCollectors, namedKindsOf, optionsOf } from '../collectors/index.ts';
import type { CollectorName } from '../collectors/index.ts';
import { describeFreeze, hasPassed, thawAfter } from './calendar.ts';
import type { Config } from './config.ts';
import { freezeList } from './freeze.ts';
import { mergeLayers } from './layers.ts';
import type { Layer } from './layers.ts';
import { settingsSchema } from './schema.ts';
import type { Settings } from './schema.ts';

/** Valid settings under which something can never be collected. */
export function futileSettings(settings: Settings): string[] {
  const { namespaces, limits } = settings;
  const enabled = enabledCollectors(settings);
  const selectsNothing = (patterns: readonly string[]): boolean =>
    namespaces.exclude.includes('*') ||
    patterns.every(
      (pattern) => namespaces.exclude.includes(pattern) || (isLiteral(pattern) && !isSelected(namespaces, pattern)),
    );
  const faults = [
    enabled.length === 0 && 'every collector is disabled',
    selectsNothing(namespaces.include) && 'namespaces.include and exclude select no namespace',
    thawAfter(settings.freeze, Date.now()) === undefined && 'the freezes leave no time in which to sweep',
    limits.maxChanges === 0 && 'limits.maxChanges is 0, so every change is deferred',
    limits.abortAbove === 0 && 'limits.abortAbove is 0, so every change is blocked',
    ...enabled.flatMap((name) => COLLECTORS[name].advise?.(settings[name], selectsNothing) ?? []),
    ...enabled
      .flatMap((name) => narrowingsOf(settings, name))
      .filter(({ patterns }) => !patterns.includes('*') && selectsNothing(patterns))
      .map(({ who }) => `${who} is for no namespace that the policy sweeps`),
  ];
  return faults.filter((fault) => fault !== false);
}

function narrowingsOf(settings: Settings, name: CollectorName): { who: string; patterns: readonly string[] }[] {
  const rules = namedKindsOf(settings, name).flatMap(({ rule }) => rule ?? []);
  return [
    { who: name, patterns: optionsOf(settings, name).namespaces },
    ...rules.map((rule) => ({ who: `rule ${rule.name}`, patterns: rule.namespaces })),
  ];
}

/** The same for every layer: the base's faults, then those that each other layer adds to them. */
export function futileLayers({ base, overrides, clusterLayers }: Config): Problem[] {
  const find = (...layers: Layer[]): string[] => futileSettings(settingsSchema.parse(mergeLayers(layers)));
  const inBase = find(base);
  return [base, ...overrides, ...clusterLayers].flatMap((layer) => {
    const added = layer === base ? inBase : find(base, layer).filter((fault) => !inBase.includes(fault));
    return added.map((fault) => ({ message: `${layer.origin}: ${fault}` }));
  });
}

/** Harmless, so no run warns of them. But one with a mistyped year protects nothing. */
export function passedFreezes({ base, overrides, clusterLayers }: Config, now: number): Problem[] {
  return [base, ...overrides, ...clusterLayers].flatMap(({ origin, values, place }) =>
    freezeList.parse(values.freeze).flatMap((freeze, at) => {
      const message = `${place?.(['freeze', at]) ?? origin}: the freeze ${describeFreeze(freeze)} has passed`;
      return hasPassed(freeze, now) ? { message, hint: 'Take it out, or check its year.' } : [];
    }),
  );
}
