import type { CodeOf, Reasons } from '../reasons.ts';
import type { Guard, Verdict } from '../verdict.ts';

export const REVISION_REASONS = {
  stays: {
    NoConfiguration: 'its Configuration was not found',
    ConfigurationBehind: 'Knative has not caught up with its Configuration',
    LatestReady: 'the latest ready Revision',
    LatestCreated: 'the latest created Revision, which Knative would create again',
    Routed: 'a Route or Service names it, even at 0% of the traffic',
    NotReserve: 'its routingState label is not reserve',
    NoGc: 'annotated serving.knative.dev/no-gc',
    UnreadableTime: 'the time of its last activity cannot be parsed',
    UnreadableRetention: 'a retention annotation of its Service or Configuration cannot be parsed',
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
  blocked: { StillRunning: 'past its retention, and kept only by its autoscaler for more than a day' },
} as const satisfies Reasons;

const MINIMUM = ['revisions.minNonActiveRevisions', 'revisions.lastPinned.minimumGenerations'];
const SINCE_CREATED = ['revisions.retainSinceCreateTime', 'revisions.lastPinned.createDelay'];
const SINCE_ACTIVE = ['revisions.retainSinceLastActiveTime', 'revisions.lastPinned.timeout'];
const RUNNING = ['revisions.keepRunning', 'autoscaler'];

export const DECIDED_BY = {
  Disabled: ['revisions.enabled', ...SINCE_CREATED, ...SINCE_ACTIVE],
  Running: RUNNING,
  StillRunning: RUNNING,
  WithinMinimum: MINIMUM,
  RecentlyCreated: SINCE_CREATED,
  RecentlyActive: SINCE_ACTIVE,
  NeverPinned: ['revisions.strategy'],
  StaleRevision: [...MINIMUM, ...SINCE_CREATED, ...SINCE_ACTIVE],
  OverMaximum: ['revisions.maxNonActiveRevisions'],
} satisfies Partial<Record<RevisionReason, string[]>>;

export type RevisionReason = CodeOf<typeof REVISION_REASONS>;
export type RevisionGuard = Guard<RevisionReason>;
export type RevisionVerdict = Verdict<RevisionReason>;
