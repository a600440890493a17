import { CONDITION_TYPES } from '../../contract/status.ts';
import type { ConditionType, Finding, Findings, Status, StatusCondition } from '../../contract/status.ts';
import type { StatusSubject } from '../../store/statuses.ts';
import type { RunStamp } from '../run.ts';

// How a status moves. Pure, so that a change can be made again to a newer status after a conflict.

export const NEW_GENERATION = 'NewObservedGenFailure';

/** A run, at the moment that it writes. */
export interface Writer extends RunStamp {
  now: string;
  isByContext?: true | undefined;
  context?: string | undefined;
}

const NOT_YET: Finding = { status: 'Unknown', reason: 'NotYetKnown', message: '' };
const UNPROCESSED: Finding = {
  status: 'Unknown',
  reason: NEW_GENERATION,
  message: 'no whole run has finished with these settings',
};
const PARTS = ['Reachable', 'Authorized', 'Swept'] as const;

/** A fleet that takes two or three runs to go round is still being swept. */
const MISSES_THAT_STARVE = 3;

export function isStarved({ misses = 0 }: Status): boolean {
  return misses >= MISSES_THAT_STARVE;
}

export function conditionOf({ conditions }: Status, type: ConditionType): StatusCondition | undefined {
  return conditions.find((condition) => condition.type === type);
}

/** Before a sweep. With new settings it starts a generation that is not Ready until a run finishes it. */
export function begin(stored: Status | undefined, subject: StatusSubject, settingsDigest: string, run: Writer): Status {
  // A run that read its settings before the latest one did must not bring the old ones back.
  if (stored && (stored.settingsDigest === settingsDigest || isOvertaken(run, stored.lastRun.startedAt))) return stored;
  const lastRun = { runId: run.runId, startedAt: run.startedAt };
  const before: Status = stored ?? {
    schemaVersion: 1,
    ...subject,
    generation: 0,
    observedGeneration: 0,
    settingsDigest,
    conditions: [],
    lastRun,
    down: false,
    unsent: [],
  };
  const conditions = withFindings(before, { Ready: UNPROCESSED, Swept: UNPROCESSED }, run);
  return { ...before, generation: before.generation + 1, settingsDigest, conditions, lastRun };
}

/** After a sweep, before `finish`: keeps the cluster's place in the queue, and its count of misses. */
export function noteTurn(status: Status, { cutOff, Swept }: Findings, isNarrowed: boolean, run: Writer): Status {
  const { misses = 0 } = status;
  // A sweep that was paused, or left to another, is neither a turn nor a miss.
  if (isOvertaken(run, status.lastTurnTime ?? '') || !(isNarrowed || cutOff || Swept)) return status;
  // A narrowed sweep does not make up for a whole one that is owed.
  const hadTurn = (cutOff?.hadTurn ?? true) && !(isNarrowed && misses > 0);
  const lastTurnTime = hadTurn ? run.startedAt : status.lastTurnTime;
  // A step of the state machine can be run twice.
  const isCounted = isNarrowed || (cutOff && status.lastMissedRunId === run.runId);
  if (isCounted) return { ...status, lastTurnTime };
  return { ...status, lastTurnTime, misses: cutOff && misses + 1, lastMissedRunId: cutOff && run.runId };
}

/** One miss says nothing of `Swept`. Too many in a row do. */
export function withStarvation(findings: Findings, status: Status): Findings {
  if (!findings.cutOff || !isStarved(status)) return findings;
  const { message, hint, commands } = findings.cutOff;
  const starved = `${status.misses} runs in a row have stopped before it was swept: ${message}`;
  return { ...findings, Swept: { status: 'False', reason: 'Starved', message: starved, hint, commands } };
}

/** After a sweep. */
export function finish(status: Status, settingsDigest: string, findings: Findings, run: Writer): Status {
  const isCurrent = status.settingsDigest === settingsDigest;
  const parts: Findings = {};
  for (const type of PARTS) {
    const held = conditionOf(status, type);
    // What a slow run saw must not undo what a later run saw, or the alerts would flap.
    const isOutdated = held && held.status !== 'Unknown' && isOvertaken(run, held.lastProbeTime);
    if (!isOutdated && (isCurrent || type !== 'Swept')) parts[type] = findings[type];
  }
  // This run's findings come first, so that Ready names today's failure and not one that it could not check.
  const ready = readyFrom([
    ...PARTS.flatMap((type) => parts[type] ?? []),
    ...PARTS.filter((type) => !parts[type]).map((type) => conditionOf(status, type) ?? NOT_YET),
  ]);
  const conditions = withFindings(status, { ...parts, Ready: ready }, run);
  const { runId, startedAt, isByContext, context } = run;

  return {
    ...status,
    observedGeneration: isCurrent ? status.generation : status.observedGeneration,
    conditions,
    lastRun: isOvertaken(run, status.lastRun.startedAt)
      ? status.lastRun
      : { runId, startedAt, isByContext, context, ...findings.counts },
    blocked: blockageAfter(status.blocked, findings.blocked, run),
  };
}

/** A sweep that saw only part of the cluster can show that more is blocked, but never that less is. */
function blockageAfter(held: Status['blocked'], found: Findings['blocked'], run: Writer): Status['blocked'] {
  if (!found || (held && isOvertaken(run, held.seenAt))) return held;
  const { isWhole, ...blockage } = found;
  const growth = blockage.overdue - (held?.overdue ?? 0) || blockage.count - (held?.count ?? 0);
  return isWhole || growth > 0 ? { ...blockage, seenAt: run.startedAt } : held;
}

/** Whether another run started during this one. A time still to come is a wrong clock's, and must not freeze a status. */
function isOvertaken({ startedAt, now }: Writer, otherStartedAt: string): boolean {
  return startedAt < otherStartedAt && otherStartedAt <= now;
}

/** False if any is False, else Unknown if any is Unknown. */
function readyFrom(parts: readonly Finding[]): Finding {
  const worst =
    parts.find(({ status }) => status === 'False') ??
    parts.find(({ reason }) => reason === NEW_GENERATION) ??
    parts.find(({ status }) => status === 'Unknown');
  if (!worst) return { status: 'True', reason: 'Ready', message: '' };
  const { status, reason, message, hint, commands } = worst;
  return { status, reason, message, hint, commands };
}

/** A condition has changed when its status or its reason has: a message may differ from run to run. */
function withFindings(
  status: Status,
  findings: Partial<Record<ConditionType, Finding | undefined>>,
  run: Writer,
): StatusCondition[] {
  return CONDITION_TYPES.map((type) => {
    const before = conditionOf(status, type);
    const after = findings[type] ?? before ?? NOT_YET;
    const isSame = before?.status === after.status && before.reason === after.reason;
    const keepsProbe = before && (!findings[type] || (isSame && isOvertaken(run, before.lastProbeTime)));
    return {
      type,
      ...after,
      lastProbeTime: keepsProbe ? before.lastProbeTime : run.startedAt,
      lastTransitionTime: isSame ? before.lastTransitionTime : run.startedAt,
    };
  });
}
