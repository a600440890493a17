import type { Duration } from '../../base/duration.ts';
import { shorten } from '../../base/text.ts';
import type { CodeOf, Reasons } from '../reasons.ts';
import { keep } from '../verdict.ts';
import type { Guard, Verdict } from '../verdict.ts';
import { afterWaiting } from '../waiting.ts';
import { isSettled } from './record.ts';
import type { HelmRecord } from './record.ts';
import type { Releases } from './releases.ts';

export const HELM_REASONS = {
  stays: {
    NotHelmRecord: 'a Secret that is not the record of a Helm release',
    ReleaseBusy: 'it, or its Helm release, has an operation pending',
    DeployedRecord: 'the record of what Helm has deployed, without which upgrades fail',
    RollbackTarget: 'the last superseded record before the deployed one, which a rollback needs',
    RecentlyReplaced: 'the next revision was created too recently',
  },
  goes: { OldRecord: "an old record of a Helm release's history" },
  blocked: {},
} as const satisfies Reasons;

type Code = CodeOf<typeof HELM_REASONS>;

const LONGEST_STATUS = 30;

/** Why Helm may still need a record, however old it is. */
export function recordGuards(record: HelmRecord, releases: Releases): Guard<Code>[] {
  const { release, rank: revision, status } = record;
  const { pending, rollbackTarget } = releases.of(record).landmarks;
  const busy = isSettled(status) ? pending : { revision, status };
  const guards: (Guard<Code> | false)[] = [
    status === 'deployed' && { reason: 'DeployedRecord', message: `it is what release ${release} has deployed` },
    busy !== undefined && {
      reason: 'ReleaseBusy',
      message: `revision ${busy.revision} of release ${release} is ${shorten(busy.status, LONGEST_STATUS)}`,
    },
    revision === rollbackTarget && {
      reason: 'RollbackTarget',
      message: `it is the last good revision that release ${release} can roll back to`,
    },
  ];
  return [...guards.filter((guard) => guard !== false), ...releases.newest.guards(record, `of release ${release}`)];
}

/** The verdict by age alone. A record's own age says nothing: it may have been deployed until a minute ago. */
export function judgeAge(record: HelmRecord, releases: Releases, after: Duration, now: number): Verdict<Code> {
  const { release, rank: revision } = record;
  const since = releases.of(record).replacedAt(revision);
  if (since === undefined) return keep('AmongNewest', 'no revision has followed it');
  const event = `revision ${revision} of release ${release} was replaced`;
  const cause = `OldRecord: ${release}`;
  return afterWaiting({ since, after, event, waiting: 'RecentlyReplaced', due: 'OldRecord', cause }, now);
}
