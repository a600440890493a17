import type { CodeOf, Reasons } from '../reasons.ts';
import type { Guard, Verdict } from '../verdict.ts';

export const REVISION_REASONS = {
  stays: {
    NoConfiguration: 'its Configuration was not found',
    ConfigurationBehind: 'Knative has not caught up with its Configuration',
    LatestReady: 'the latest ready Revision',
    LatestCreated: 'the latest created Revision',
    Routed: 'a Route or Service names it',
    NotReserve: 'its routingState is not reserve',
    NoGc: 'annotated serving.knative.dev/no-gc',
    UnreadableTime: 'a time that the algorithm needs cannot be parsed',
    Running: 'its autoscaler shows that it runs, or ran a moment ago',
    WithinMinimum: 'within the minimum number to retain',
    RecentlyCreated: 'created too recently',
    RecentlyActive: 'active too recently',
    NeverPinned: 'ready and never pinned, which the lastPinned rule keeps',
  },
  goes: {
    StaleRevision: 'not in use, and past its retention',
    OverMaximum: 'not in use, and over the maximum number to retain',
  },
  blocked: {},
} as const satisfies Reasons;

export type RevisionReason = CodeOf<typeof REVISION_REASONS>;
export type RevisionGuard = Guard<RevisionReason>;
export type RevisionVerdict = Verdict<RevisionReason>;
