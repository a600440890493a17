import { DAY, Duration } from '../base/duration.ts';
import { timeSchema } from '../kube/objects/fields.ts';
import { SERVING } from '../kube/objects/knative.ts';
import type { Marked } from '../kube/objects/meta.ts';

export const KEEP = 'kubesweep/keep';
export const KEEP_UNTIL = 'kubesweep/keep-until';
/** On what `restore` creates: the uid of the object that was deleted. */
export const RESTORED_FROM = 'kubesweep/restored-from';

/** Our other keys, which the collectors read or a restore writes. */
const OTHER_KEYS = new Set(
  [
    'ttl',
    'expires',
    'min-non-active-revisions',
    'retain-since-create-time',
    'retain-since-last-active-time',
    'restored-from',
  ].map((name) => `kubesweep/${name}`),
);

/** Annotations take capitals, and people guess at a domain. */
const MEANT_FOR_US = /^kubesweep(\.io|\.dev)?\//i;

/** A label or annotation that keeps an object. */
export interface KeepMark {
  key: string;
  value: string;
  /** When it runs out. */
  until?: number | undefined;
  /** It keeps all the same: `unknownKey` and `notATime` since they may be meant to, and `isATime` for longer than meant. */
  fault?: 'unknownKey' | 'notATime' | 'isATime' | undefined;
}

const NONE: readonly KeepMark[] = [];

export function keepMarksOn({ labels, annotations }: Omit<Marked, 'name'>): readonly KeepMark[] {
  let marks = NONE;
  for (const pairs of [labels, annotations]) {
    for (const key in pairs) {
      const mark = MEANT_FOR_US.test(key) ? readMark(key, pairs[key] ?? '') : undefined;
      if (mark) marks = [...marks, mark];
    }
  }
  return marks;
}

/** Knative's own mark, which counts on what a deletion would take along. */
export function noGcMarkOn({ annotations }: Pick<Marked, 'annotations'>): readonly KeepMark[] {
  const value = annotations[SERVING.noGc];
  return value?.toLowerCase() === 'true' ? [{ key: SERVING.noGc, value }] : NONE;
}

function readMark(key: string, value: string): KeepMark | undefined {
  if (key === KEEP) {
    const isATime = endOf(value) !== undefined || Boolean(Duration.parse(value.trim())?.ms);
    return value === 'false' ? undefined : { key, value, fault: isATime ? 'isATime' : undefined };
  }
  if (key !== KEEP_UNTIL) return OTHER_KEYS.has(key) ? undefined : { key, value, fault: 'unknownKey' };
  const until = endOf(value);
  return { key, value, until, fault: until === undefined ? 'notATime' : undefined };
}

/** A time with its zone, or a date, which means the end of that day in UTC. */
export function endOf(typed: string): number | undefined {
  const value = typed.trim().toUpperCase();
  const isDate = /^\d{4}-\d\d-\d\d$/.test(value);
  // `date --rfc-3339` puts a space for the T, as the RFC allows.
  const at = timeSchema.safeParse(isDate ? `${value}T00:00:00Z` : value.replace(' ', 'T')).data;
  // Programs write the epoch, or the year 1, for a time that was never set.
  return at === undefined || at <= 0 ? undefined : at + (isDate ? DAY : 0);
}
