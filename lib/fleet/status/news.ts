import { MINUTE } from '../../base/duration.ts';
import type { DurationOrDisabled } from '../../base/duration.ts';
import type { SeenBlockage, Status } from '../../contract/status.ts';
import type { Run, RunStamp } from '../run.ts';
import { conditionOf } from './conditions.ts';
import type { Writer } from './conditions.ts';

// What a status has to tell, and to whom. Each topic is owed its news until it has taken it, whatever the others do.

/** Of one cluster or account, oldest first. */
export interface News extends Pick<Status, 'kind' | 'id'> {
  ready: Status['unsent'];
  blocked: SeenBlockage[];
}

/** Sends one message. */
export type SendAlert = (news: readonly News[], run: Run) => Promise<void>;

/** By a name that statuses store. */
export type Topics = ReadonlyMap<string, SendAlert>;

interface Owed {
  owedTo?: string[] | undefined;
}

/** A status must not grow without end while a topic is down for weeks. */
const MOST_UNSENT = 10;
/** How long a run that dies before it sends can hold back the news. */
const CLAIM_MS = 5 * MINUTE;

/**
 * Queues what differs from the latest alert, and a reminder when one is due. A run with no topic must skip this, so that
 * the next one still has the news.
 */
export function queueNews(
  status: Status,
  topics: readonly string[],
  remindAfter: DurationOrDisabled,
  { now }: Pick<Writer, 'now'>,
): Status {
  const { blocked, blockedAlerted = false, unsentBlocked = [] } = status;
  const queued = <T extends Owed>(queue: readonly T[], news: NoInfer<T> | false | undefined): T[] =>
    [...queue, ...(news ? [news] : [])]
      .map((each) => ({ ...each, owedTo: each.owedTo ?? [...topics] }))
      .slice(-MOST_UNSENT);

  const ready = conditionOf(status, 'Ready');
  const down = ready && ready.status !== 'Unknown' ? ready.status === 'False' : status.down;
  const overdue = blocked?.overdue ?? 0;
  const toldOverdue = Math.min(status.toldOverdue ?? overdue, overdue);
  // A time still to come is a wrong clock's, and must not put reminders off.
  const silentMs = Math.abs(Date.parse(now) - Date.parse(status.toldAt ?? ready?.lastTransitionTime ?? now));
  const isReminderDue = remindAfter !== 'disabled' && silentMs >= remindAfter.ms;

  const isStillDown = isReminderDue && ready?.status === 'False' && status.unsent.length === 0;
  const readyNews = down === status.down ? isStillDown && { ...ready, isReminder: true } : ready;
  // Turning the alert off is no recovery.
  const hasTurned = overdue > 0 !== blockedAlerted && blocked?.blockedFor !== 'disabled';
  const blockedNews = (hasTurned || (isReminderDue && overdue > toldOverdue)) && blocked;
  return {
    ...status,
    down,
    unsent: queued(status.unsent, readyNews),
    blockedAlerted: overdue > 0,
    unsentBlocked: queued(unsentBlocked, blockedNews),
    toldAt: readyNews || blockedNews ? now : status.toldAt,
    toldOverdue: (blockedNews ? overdue : toldOverdue) || undefined,
  };
}

/** Undefined where the topic is owed none. */
export function newsFor(topic: string, { kind, id, unsent, unsentBlocked = [] }: Status): News | undefined {
  const isOwed = ({ owedTo }: Owed): boolean => owedTo?.includes(topic) ?? true;
  const [ready, blocked] = [unsent.filter(isOwed), unsentBlocked.filter(isOwed)];
  return ready.length + blocked.length > 0 ? { kind, id, ready, blocked } : undefined;
}

/** Takes the unsent news for this run to tell, unless another run is telling it. */
export function claimNews(status: Status, topics: readonly string[], { runId, now }: Writer): Status {
  const leftMs = status.claim ? Date.parse(status.claim.until) - Date.parse(now) : 0;
  // A claim that ends far ahead is a wrong clock's.
  const isHeld = leftMs > 0 && leftMs < 2 * CLAIM_MS;
  if (isHeld || !topics.some((topic) => newsFor(topic, status))) return status;
  return { ...status, claim: { runId, until: new Date(Date.parse(now) + CLAIM_MS).toISOString() } };
}

/** News is dropped once no topic is owed it. */
export function markSent(status: Status, topic: string, sent: News): Status {
  const rest = <T extends Owed>(queue: readonly T[], isSent: (news: T) => boolean): T[] =>
    queue
      .map((news) => (isSent(news) ? { ...news, owedTo: news.owedTo?.filter((each) => each !== topic) ?? [] } : news))
      .filter(({ owedTo }) => owedTo?.length !== 0);
  return {
    ...status,
    unsent: rest(status.unsent, (news) =>
      sent.ready.some((each) => each.status === news.status && each.lastTransitionTime === news.lastTransitionTime),
    ),
    unsentBlocked: rest(status.unsentBlocked ?? [], (news) =>
      sent.blocked.some(({ seenAt }) => seenAt === news.seenAt),
    ),
  };
}

export function endClaim(status: Status, { runId }: RunStamp): Status {
  return status.claim?.runId === runId ? { ...status, claim: undefined } : status;
}
