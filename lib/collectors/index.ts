import type * as z from 'zod';
import { keysOf, mapValues } from '../base/collections.ts';
import type { Collector } from './collector.ts';
import { nodes } from './nodes/index.ts';
import { pods } from './pods/index.ts';
import { COMMON_REASONS } from './reasons.ts';
import type { Reasons } from './reasons.ts';
import { revisions } from './revisions/index.ts';

/** By their keys in the policy. The order is that of their turns under a cap. */
const LIST = {
  pods,
  revisions,
  nodes,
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

/** What the engine reads of any collector's section. */
export function switchesOf(settings: CollectorSettings, name: CollectorName): { enabled: boolean; isTrial: boolean } {
  const { enabled, mode } = settings[name];
  return { enabled, isTrial: mode === 'plan' };
}

export function enabledCollectors(settings: CollectorSettings, only?: readonly string[]): CollectorName[] {
  return COLLECTOR_NAMES.filter((name) => switchesOf(settings, name).enabled && (!only || only.includes(name)));
}

export const ALL_REASONS: readonly Reasons[] = [COMMON_REASONS, ...Object.values(LIST).map(({ reasons }) => reasons)];

const MEANINGS = new Map(
  ALL_REASONS.flatMap((reasons) => Object.values(reasons).flatMap((codes) => Object.entries(codes))),
);

export function meaningOf(reason: string): string {
  return MEANINGS.get(reason) ?? reason;
}
