import { adviceOf } from '../base/advice.ts';
import type { Hint } from '../base/advice.ts';
import { interned } from '../base/text.ts';
import type { ActionType } from '../contract/report.ts';

/** One reason for an object to stay. */
export interface Guard<Code extends string = string> {
  reason: Code;
  message: string;
  /** When it lapses, where time alone ends it. */
  until?: number;
  /** Set where the guard is a fault that someone should mend. The run then warns, with this as the next step. */
  hint?: string;
  /** Where no rule takes the object: the one that it is from, or all that passed the object over. */
  rules?: string[];
}

export interface Keep<Code extends string = string> {
  decision: 'keep';
  /** The first is the reason that reports count. */
  guards: readonly [Guard<Code>, ...Guard<Code>[]];
}

/** Why an object is litter, and what would be done to it. */
interface Grounds<Code extends string> {
  action: ActionType;
  reason: Code;
  message: string;
  /** What its wait counts from, such as the end of a pod. Under a cap, the oldest goes first. */
  since: number;
  /** When its wait ended, and a sweep could first have taken it. */
  dueAt: number;
  /** Finer than the reason, and still the same for like objects. Summaries go by it. */
  cause?: string | undefined;
}

export interface Change<Code extends string = string> extends Grounds<Code> {
  decision: 'change';
  /** For `removeCondition`: the types to remove. */
  conditions?: readonly string[];
}

/** It is litter, but a person must deal with it. */
export interface Block<Code extends string = string> extends Grounds<Code> {
  decision: 'block';
  /** The safe next step. */
  hint: string;
  commands?: string[] | undefined;
}

export type Verdict<Code extends string = string> = Keep<Code> | Change<Code> | Block<Code>;

export function keep<Code extends string>(reason: Code, message: string, until?: number): Keep<Code> {
  return { decision: 'keep', guards: [{ reason, message, until }] };
}

/** Keeps an object that cannot be judged, with a warning. */
export function doubt<Code extends string>(reason: Code, message: string, hint: string): Keep<Code> {
  return { decision: 'keep', guards: [{ reason, message, hint }] };
}

export function change<Code extends string>(
  action: ActionType,
  reason: Code,
  message: string,
  since: number,
  dueAt = since,
  cause?: string,
): Change<Code> {
  return {
    decision: 'change',
    action,
    reason,
    message: interned(message),
    since,
    dueAt,
    cause: cause && interned(cause),
  };
}

/** `wanted` is what would be done, were it not for `reason`, which has held since `blockedAt`. */
export function block<Code extends string>(
  wanted: Change | Block,
  reason: Code,
  message: string,
  nextStep: Hint,
  blockedAt = -Infinity,
): Block<Code> {
  const { action, since, cause = wanted.reason } = wanted;
  const { hint = '', commands } = adviceOf(nextStep);
  const dueAt = Math.max(wanted.dueAt, blockedAt);
  return { decision: 'block', action, reason, message, since, dueAt, cause, hint, commands };
}

/** Keeps the object if any guard holds. */
export function keptBy<Code extends string>(guards: readonly Guard<Code>[]): Keep<Code> | undefined {
  const [first, ...rest] = guards;
  return first && { decision: 'keep', guards: [first, ...rest] };
}

/** Puts guards before a verdict: any of them keeps the object, and the verdict's own are still told. */
export function guarded<Code extends string>(guards: readonly Guard<Code>[], verdict: Verdict<Code>): Verdict<Code> {
  return keptBy([...guards, ...guardsOf(verdict)]) ?? verdict;
}

export function guardsOf<Code extends string>(verdict: Verdict<Code>): readonly Guard<Code>[] {
  return verdict.decision === 'keep' ? verdict.guards : [];
}

/** The entries of `rules` that decided, if any did. `rule` is the one that proposed the verdict. */
export function rulesBehind({ rule, verdict }: { rule: string | undefined; verdict: Verdict }): string[] | undefined {
  return rule === undefined ? guardsOf(verdict).find(({ rules }) => rules)?.rules : [rule];
}

/** The reason that a report gives for a verdict. */
export function leadOf<Code extends string>(verdict: Verdict<Code>): { reason: Code; message: string } {
  return verdict.decision === 'keep' ? verdict.guards[0] : verdict;
}

/** The last moment that a `Date` can hold. An annotation can name a later one. */
const END_OF_TIME = 8.64e15;

/** When the last guard on a kept object lapses, if time alone ends them all. */
export function eligibleAt(verdict: Verdict): number | undefined {
  const latest = Math.max(...guardsOf(verdict).map(({ until }) => until ?? Infinity));
  return Math.abs(latest) <= END_OF_TIME ? latest : undefined;
}
