import type * as z from 'zod';
import { keysOf, mapValues } from '../base/collections.ts';
import type { Collector, NamedKind } from './collector.ts';
import { expiry } from './expiry/index.ts';
import { helm } from './helm/index.ts';
import { jobs } from './jobs/index.ts';
import { nodes } from './nodes/index.ts';
import { pipelines } from './pipelines/index.ts';
import { pods } from './pods/index.ts';
import { PROTECTION_REASONS, SHARED_REASONS } from './reasons.ts';
import type { Reasons } from './reasons.ts';
import { replicaSets } from './replica-sets/index.ts';
import { revisions } from './revisions/index.ts';
import { rules } from './rules/index.ts';
import type { CollectorOptions, OptionKeys } from './section.ts';
import { keep } from './verdict.ts';
import type { Keep } from './verdict.ts';

/** By their keys in the policy. The order is that of their turns under a cap. */
const LIST = {
  pods,
  revisions,
  nodes,
  jobs,
  replicaSets,
  helm,
  pipelines,
  expiry,
  rules,
};

export type CollectorName = keyof typeof LIST;
type Sections = { [Name in CollectorName]: (typeof LIST)[Name]['settings'] };
export type CollectorSettings = { [Name in CollectorName]: z.output<Sections[Name]> };

export const COLLECTORS: Readonly<Record<CollectorName, Collector>> = LIST;
export const COLLECTOR_NAMES = keysOf(LIST);

// oxlint-disable-next-line typescript/no-unsafe-type-assertion -- a mapped function cannot keep each key's own type
export const COLLECTOR_SECTIONS = mapValues(COLLECTORS, ({ settings }) => settings) as Sections;

export function isCollectorName(name: string): name is CollectorName {
  return Object.hasOwn(LIST, name);
}

/** The keys of a policy that its collectors' options default to. */
export type CollectorPolicy = CollectorSettings & { deleteVolumes: boolean; unchecked: readonly string[] };

export function isEnabled(settings: CollectorSettings, name: CollectorName): boolean {
  const section = settings[name];
  return Array.isArray(section) || section.enabled;
}

/** Those of a collector's section or, where it has options of its own, of one entry of its `namedKinds`. */
export function optionsOf(settings: CollectorPolicy, name: CollectorName, entry?: number): CollectorOptions {
  const section = settings[name];
  const rule = entry === undefined ? undefined : namedKindsOf(settings, name)[entry]?.rule;
  const keys: Partial<OptionKeys> = rule ?? (Array.isArray(section) ? {} : section);
  return {
    key: rule ? `${name}[${entry}]` : name,
    isTrial: keys.mode === 'plan',
    namespaces: keys.namespaces ?? ['*'],
    deleteVolumes: keys.deleteVolumes ?? settings.deleteVolumes,
    deleteManaged: settings.jobs.deleteManaged,
    finalizers: [...(COLLECTORS[name].finalizers ?? []), ...(keys.finalizers ?? [])],
    unchecked: keys.unchecked ?? settings.unchecked,
  };
}

/** Why a collector takes nothing: in a cluster of that version or, with none, in any. */
export function whyOff(settings: CollectorSettings, name: CollectorName, serverVersion?: string): Keep | undefined {
  if (!isEnabled(settings, name)) return keep('Disabled', `${name}.enabled is false`);
  return COLLECTORS[name].whyIdle?.(settings[name], serverVersion);
}

export function namedKindsOf(settings: CollectorSettings, name: CollectorName): NamedKind[] {
  return COLLECTORS[name].namedKinds?.(settings[name]) ?? [];
}

export function enabledCollectors(settings: CollectorSettings, only?: readonly string[]): CollectorName[] {
  return COLLECTOR_NAMES.filter((name) => !whyOff(settings, name) && (!only || only.includes(name)));
}

const ALL_REASONS: readonly Reasons[] = [
  PROTECTION_REASONS,
  SHARED_REASONS,
  ...Object.values(LIST).map(({ reasons }) => reasons),
];

const MEANINGS = new Map(
  ALL_REASONS.flatMap((reasons) => Object.values(reasons).flatMap((codes) => Object.entries(codes))),
);

export function meaningOf(reason: string): string {
  return MEANINGS.get(reason) ?? reason;
}
