import { fromAbsolute, parseDate, parseTime, Time, toCalendarDate, toCalendarDateTime } from '@internationalized/date';
import type { CalendarDate } from '@internationalized/date';
import { timeText } from '../base/duration.ts';
import type { Frozen } from '../contract/report.ts';
import { WEEKDAYS } from './freeze.ts';
import type { Freeze } from './freeze.ts';

/** A stretch of time in which a freeze holds. `end` is the first instant after it. */
interface Span {
  start: number;
  end: number;
  freeze: Freeze;
}

/** Freezes that follow each other this often without a gap are taken never to end. */
const MOST_SPANS = 64;
const LONGEST_SWEEP_DAYS = 8;

/** The freeze that holds at a time, and when sweeping goes on. */
export function frozenAt(freezes: readonly Freeze[], time: number): Frozen | undefined {
  const span = spanAt(freezes, time);
  if (!span) return undefined;
  const until = thawAfter(freezes, span.end);
  return { by: describeFreeze(span.freeze), until: until === undefined ? undefined : timeText(until) };
}

/** The first instant, from `time` on, at which no freeze holds. Undefined if there is none. */
export function thawAfter(freezes: readonly Freeze[], time: number): number | undefined {
  for (let [at, spans] = [time, 0]; spans < MOST_SPANS; spans += 1) {
    const span = spanAt(freezes, at);
    if (!span) return at;
    at = span.end;
  }
  return undefined;
}

/** The first instant from `time` on at which a freeze holds. It looks further ahead than a sweep can last. */
export function nextFreezeAfter(freezes: readonly Freeze[], time: number): number | undefined {
  const starts = spansAround(freezes, time, LONGEST_SWEEP_DAYS)
    .filter(({ end }) => end > time)
    .map(({ start }) => Math.max(start, time));
  return starts.length > 0 ? Math.min(...starts) : undefined;
}

export function hasPassed(freeze: Freeze, now: number): boolean {
  return freeze.to !== undefined && spanOf(freeze, parseDate(freeze.to), parseDate(freeze.to)).end <= now;
}

/** "Sat, Sun 18:00-08:00 from 2026-12-20 to 2027-01-04 (Europe/Berlin)" */
export function describeFreeze({ days, hours, from, to, timeZone }: Freeze): string {
  return [days?.join(', '), hours, from && `from ${from}`, to && `to ${to}`, `(${timeZone})`].filter(Boolean).join(' ');
}

/** Of the spans that hold at a time, the one that lasts longest. */
function spanAt(freezes: readonly Freeze[], time: number): Span | undefined {
  return spansAround(freezes, time, 1)
    .filter(({ start, end }) => start <= time && time < end)
    .toSorted((a, b) => b.end - a.end)[0];
}

/** Those that start between the day before `time` and `daysAhead` after it, by each freeze's own calendar. */
function spansAround(freezes: readonly Freeze[], time: number, daysAhead: number): Span[] {
  return freezes.flatMap((freeze) => {
    const { days, hours, from = '', to, timeZone } = freeze;
    const today = toCalendarDate(fromAbsolute(time, timeZone));
    const isInDates = (day: CalendarDate): boolean => from <= day.toString() && (!to || day.toString() <= to);
    const isOnDays = (day: CalendarDate): boolean =>
      days?.some((name) => WEEKDAYS.indexOf(name) === day.toDate('UTC').getUTCDay()) ?? true;
    return Array.from({ length: daysAhead + 2 }, (_, at) => today.add({ days: at - 1 }))
      .filter((day) => isInDates(day) && isOnDays(day))
      .map((day) => spanOf(freeze, day, to && !days && !hours ? parseDate(to) : day));
  });
}

/** Where the clocks change, a time of day can have two readings. The one that freezes for longer is taken. */
function spanOf(freeze: Freeze, firstDay: CalendarDate, lastDay: CalendarDate): Span {
  const { hours = '00:00-24:00', timeZone } = freeze;
  const [start, end] = hours.split('-').map((time) => parseTime(time.replace('24:', '00:')));
  const endsNextDay = (end ?? new Time()).compare(start ?? new Time()) <= 0;
  return {
    start: toCalendarDateTime(firstDay, start).toDate(timeZone, 'earlier').getTime(),
    end: toCalendarDateTime(lastDay.add({ days: Number(endsNextDay) }), end)
      .toDate(timeZone, 'later')
      .getTime(),
    freeze,
  };
}
