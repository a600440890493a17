import { Duration, HOUR } from '../../base/duration.ts';
import type { DurationOrDisabled } from '../../base/duration.ts';
import type { RevisionSettings } from './settings.ts';

export type Strategy = 'routingState' | 'lastPinned';

/** The seven settings that a cluster's `config-gc` can also give. */
export interface Retention {
  retainSinceCreateTime: DurationOrDisabled;
  retainSinceLastActiveTime: DurationOrDisabled;
  minNonActiveRevisions: number;
  maxNonActiveRevisions: number | 'disabled';
  lastPinned: { createDelay: DurationOrDisabled; timeout: DurationOrDisabled; minimumGenerations: number };
}

export type PartialRetention = Pick<RevisionSettings, keyof Retention>;

/** Knative's own. */
export const DEFAULT_RETENTION: Retention = {
  retainSinceCreateTime: new Duration(48 * HOUR),
  retainSinceLastActiveTime: new Duration(15 * HOUR),
  minNonActiveRevisions: 20,
  maxNonActiveRevisions: 1000,
  lastPinned: { createDelay: new Duration(48 * HOUR), timeout: new Duration(15 * HOUR), minimumGenerations: 20 },
};

export function retentionOver(base: Retention, top: PartialRetention): Retention {
  return {
    retainSinceCreateTime: top.retainSinceCreateTime ?? base.retainSinceCreateTime,
    retainSinceLastActiveTime: top.retainSinceLastActiveTime ?? base.retainSinceLastActiveTime,
    minNonActiveRevisions: top.minNonActiveRevisions ?? base.minNonActiveRevisions,
    maxNonActiveRevisions: top.maxNonActiveRevisions ?? base.maxNonActiveRevisions,
    lastPinned: {
      createDelay: top.lastPinned.createDelay ?? base.lastPinned.createDelay,
      timeout: top.lastPinned.timeout ?? base.lastPinned.timeout,
      minimumGenerations: top.lastPinned.minimumGenerations ?? base.lastPinned.minimumGenerations,
    },
  };
}

/** Names both keys where the minimum is above the maximum. `baseName` says where an unset one came from. */
export function boundsConflict(
  top: PartialRetention,
  base = DEFAULT_RETENTION,
  baseName = 'the default',
): string | undefined {
  const { minNonActiveRevisions: min, maxNonActiveRevisions: max } = retentionOver(base, top);
  if (max === 'disabled' || min <= max) return undefined;
  const describe = (key: 'minNonActiveRevisions' | 'maxNonActiveRevisions', value: number): string =>
    `revisions.${key} (${value}${top[key] === undefined ? `, ${baseName}` : ''})`;
  return `${describe('minNonActiveRevisions', min)} is above ${describe('maxNonActiveRevisions', max)}; set both, with the minimum no higher`;
}

type Switches = {
  [Key in 'retainSinceCreateTime' | 'retainSinceLastActiveTime' | 'maxNonActiveRevisions']?: Retention[Key] | undefined;
};

/** This is also how Knative's own collector is switched off. */
export function collectsNothing({
  retainSinceCreateTime,
  retainSinceLastActiveTime,
  maxNonActiveRevisions,
}: Switches): boolean {
  return [retainSinceCreateTime, retainSinceLastActiveTime, maxNonActiveRevisions].every(
    (value) => value === 'disabled',
  );
}

/** For each thing that an annotation can raise: how much is retained without it, and by which setting. */
export type Floor = Record<'count' | 'sinceCreated' | 'sinceActive', { setting: string; amount: number }>;

export function floorOf(retention: Retention, strategy: Strategy): Floor {
  const { createDelay, timeout, minimumGenerations } = retention.lastPinned;
  const isAgeless = strategy === 'routingState' ? isNeverStale(retention) : timeout === 'disabled';
  const span = (setting: string, value: DurationOrDisabled): Floor[keyof Floor] => ({
    setting,
    amount: isAgeless ? Infinity : value === 'disabled' ? 0 : value.ms,
  });
  return strategy === 'routingState'
    ? {
        count: { setting: 'minNonActiveRevisions', amount: retention.minNonActiveRevisions },
        sinceCreated: span('retainSinceCreateTime', retention.retainSinceCreateTime),
        sinceActive: span('retainSinceLastActiveTime', retention.retainSinceLastActiveTime),
      }
    : {
        count: { setting: 'lastPinned.minimumGenerations', amount: minimumGenerations },
        sinceCreated: span('lastPinned.createDelay', createDelay),
        sinceActive: span('lastPinned.timeout', timeout),
      };
}

function isNeverStale({ retainSinceCreateTime, retainSinceLastActiveTime }: Retention): boolean {
  return retainSinceCreateTime === 'disabled' && retainSinceLastActiveTime === 'disabled';
}

/** The keys by which `ours` retains Revisions that a collector with `theirs` would delete. */
export function retainsMore(ours: Retention, theirs: Retention): string[] {
  const [ourFloor, theirFloor] = [floorOf(ours, 'routingState'), floorOf(theirs, 'routingState')];
  const most = ({ maxNonActiveRevisions: max }: Retention): number => (max === 'disabled' ? Infinity : max);
  const fewest = isNeverStale(theirs) ? most(theirs) : theirs.minNonActiveRevisions;
  return [
    ...(['sinceCreated', 'sinceActive'] as const)
      .filter((span) => ourFloor[span].amount > theirFloor[span].amount)
      .map((span) => ourFloor[span].setting),
    ...(ours.minNonActiveRevisions > fewest ? ['minNonActiveRevisions'] : []),
    ...(most(ours) > most(theirs) ? ['maxNonActiveRevisions'] : []),
  ];
}
