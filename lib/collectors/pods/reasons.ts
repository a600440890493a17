import type { CodeOf, Reasons } from '../reasons.ts';
import type { Verdict } from '../verdict.ts';

export const POD_REASONS = {
  stays: {
    NotEnded: 'neither ended nor terminating, nor failing in a way that the policy collects',
    NoRuleMatches: 'ended, but not in a way that the policy collects',
    RecentlyEnded: 'ended too recently',
    WithinGrace: 'terminating, but not for long enough',
    RecentlyFailing: 'failing, but not for long enough',
    LeftToStatefulSet: 'its StatefulSet needs it in order to delete its claims',
  },
  goes: {
    Evicted: 'evicted by its kubelet',
    DeadReason: 'ended with another status.reason that is listed',
    Disrupted: 'ended with DisruptionTarget true',
    OwnerKind: 'ended, and its owner is of a listed kind',
    Rule: 'ended, and matches one of the rules',
    StuckTerminating: 'terminating for too long',
    Failing: 'unable to start or to recover for too long',
  },
  blocked: {
    MayStillRun: 'its node may still be running it',
    Outage: 'so many pods are stuck that this is an outage',
  },
} as const satisfies Reasons;

export type PodReason = CodeOf<typeof POD_REASONS>;
export type PodVerdict = Verdict<PodReason>;
