import type { CodeOf, Reasons } from '../reasons.ts';
import type { Verdict } from '../verdict.ts';

export const POD_REASONS = {
  stays: {
    NotEnded: 'neither ended nor terminating, nor failing in a way that the policy collects',
    NoRuleMatches: 'ended, but not in a way that the policy collects',
    RecentlyEnded: 'ended too recently',
    WithinGrace: 'terminating, but not for long enough',
    RecentlyFailing: 'failing, but not for long enough',
    OwnerRunning: "ended, but its controller is an add-on's object that has not finished",
  },
  goes: {
    Evicted: 'its status.reason is listed, and contains Evicted',
    DeadReason: 'another status.reason of it is listed',
    Disrupted: 'it ended, and its condition DisruptionTarget is True',
    OwnerKind: 'it ended, and its owner kind is listed',
    Rule: 'it matches an entry of pods.dead.rules',
    StuckTerminating: 'terminating for too long',
    Failing: 'unable to start or to recover for too long',
  },
  blocked: {
    MayStillRun: 'its node may still run it, and a second copy could do harm',
    Outage: 'so many pods are stuck that this may be an outage',
  },
} as const satisfies Reasons;

export type PodReason = CodeOf<typeof POD_REASONS>;
export type PodVerdict = Verdict<PodReason>;

/** A block has no entry: the settings that would lift it are not the safe way out. */
export const DECIDED_BY: Partial<Record<PodReason, readonly string[]>> = {
  Disabled: ['pods.enabled', 'pods.dead.after', 'pods.dead.rules', 'pods.stuck.after'],
  NoRuleMatches: ['pods.dead'],
  OwnerRunning: ['pods.dead.ownerKinds', 'pods.dead.rules'],
  RecentlyEnded: ['pods.dead.after', 'pods.dead.rules'],
  Evicted: ['pods.dead.after', 'pods.dead.reasons'],
  DeadReason: ['pods.dead.after', 'pods.dead.reasons'],
  Disrupted: ['pods.dead.after', 'pods.dead.disrupted'],
  OwnerKind: ['pods.dead.after', 'pods.dead.ownerKinds'],
  Rule: ['pods.dead.after', 'pods.dead.rules'],
  WithinGrace: ['pods.stuck.after'],
  StuckTerminating: ['pods.stuck'],
  RecentlyFailing: ['pods.failing'],
  Failing: ['pods.failing'],
};
