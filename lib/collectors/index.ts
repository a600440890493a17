import type * as z from 'zod';
import { keysOf, mapValues } from '../base/collections.ts';
import type { Collector, NamedKind } from './collector.ts';
import { expiry } from './expiry/index.ts';
import { jobs } from './jobs/index.ts';
import { nodes } from './nodes/index.ts';
import { pods } from './pods/index.ts';
import { COMMON_REASONS } from './reasons.ts';
import type { Reasons } from './reasons.ts';
import { replicaSets } from './replica-sets/index.ts';
import { revisions } from './revisions/index.ts';
import { rules } from './rules/index.ts';
import { keep } from './verdict.ts';
import type { Keep } from './verdict.ts';

/** By their keys in the policy. The order is that of their turns under a cap. */
const LIST = {
  pods,
  revisions,
  nodes,
  jobs,
  replicaSets,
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

/**
 * The safeguards bind every collector but those of the first release. Their own rules cover the little that they take
 * along, and the roles that were made for them could not read the rest.
 */
export function isSafeguarded(name: CollectorName): boolean {
  return !['pods', 'revisions', 'nodes'].includes(name);
}

/** What the engine reads of any collector's section. In one that is a list, each entry has its own mode. */
export function switchesOf(settings: CollectorSettings, name: CollectorName): { enabled: boolean; isTrial: boolean } {
  const section = settings[name];
  if (Array.isArray(section)) return { enabled: true, isTrial: false };
  return { enabled: section.enabled, isTrial: section.mode === 'plan' };
}

/** Why a collector takes nothing: in a cluster of that version or, with none, in any. */
export function whyOff(settings: CollectorSettings, name: CollectorName, serverVersion?: string): Keep | undefined {
  if (!switchesOf(settings, name).enabled) return keep('Disabled', `${name}.enabled is false`);
  return COLLECTORS[name].whyIdle?.(settings[name], serverVersion);
}

export function namedKindsOf(settings: CollectorSettings, name: CollectorName): NamedKind[] {
  return COLLECTORS[name].namedKinds?.(settings[name]) ?? [];
}

export function enabledCollectors(settings: CollectorSettings, only?: readonly string[]): CollectorName[] {
  return COLLECTOR_NAMES.filter((name) => !whyOff(settings, name) && (!only || only.includes(name)));
}

export const ALL_REASONS: readonly Reasons[] = [COMMON_REASONS, ...Object.values(LIST).map(({ reasons }) => reasons)];

const MEANINGS = new Map(
  ALL_REASONS.flatMap((reasons) => Object.values(reasons).flatMap((codes) => Object.entries(codes))),
);

export function meaningOf(reason: string): string {
  return MEANINGS.get(reason) ?? reason;
}
