import { InvalidArgumentError, Option } from 'commander';
import * as z from 'zod';
import { DAY, Duration, timeText } from '../base/duration.ts';
import { InputError } from '../base/errors.ts';

/** A time as it was typed: so far from now, or a span, which for a date is its whole day. */
export type Moment = Duration | { start: number; end: number };

export interface PeriodFlags {
  since?: Moment | undefined;
  until?: Moment | undefined;
}

export interface WordedPeriod {
  since: number;
  /** The first instant that is outside it. Unset: it has no end. */
  until: number | undefined;
  /** To end a sentence with, such as `in the last 7d`. */
  words: string;
}

const FORMS =
  'a duration (24h, 7d), a date in UTC as year-month-day (2026-03-01), or a time with its zone (2026-03-01T14:30Z, 2026-03-01T14:30:00+01:00)';

const dateSchema = z.iso.date();
const timeSchema = z.iso.datetime({ offset: true });

/** `--since` and `--until`. `length` is the one that `periodOf` is given. */
export function periodOptions(length: Duration): Option[] {
  return [
    new Option(
      '--since <when>',
      `from this long ago (24h), date (2026-03-01) or time (2026-03-01T14:30Z); by default ${length.toString()}`,
    ).argParser(parseMoment),
    new Option('--until <when>', 'up to then, in the same forms; a date counts whole').argParser(parseMoment),
  ];
}

/** Never a guess: 01/02/2026 is two days, and a time with no zone is many. */
export function parseMoment(typed: string): Moment {
  const text = typed.trim();
  const ago = Duration.parse(text);
  if (ago) return ago;
  if (dateSchema.safeParse(text).success) return { start: Date.parse(text), end: Date.parse(text) + DAY };
  // RFC 3339 lets a space stand for the T, and people leave out the seconds.
  const time = text
    .toUpperCase()
    .replace(
      /[ T](\d\d:\d\d)(:\d\d)?/,
      (_, clock: string, seconds: string | undefined) => `T${clock}${seconds ?? ':00'}`,
    );
  if (timeSchema.safeParse(time).success) return { start: Date.parse(time), end: Date.parse(time) };
  throw new InvalidArgumentError(`Write ${FORMS}.`);
}

/** With no `--since`, the period lasts for `length`. */
export function periodOf(flags: PeriodFlags, length: Duration, now = Date.now()): WordedPeriod {
  const until = flags.until && (flags.until instanceof Duration ? now - flags.until.ms : flags.until.end);
  const end = Math.min(until ?? now, now);
  const from = flags.since ?? length;
  const since = from instanceof Duration ? (flags.since ? now : end) - from.ms : from.start;
  if (since > now) throw new InputError(`--since (${timeText(since)}) is in the future`);
  if (until !== undefined && since >= until)
    throw new InputError(`--since (${timeText(since)}) must be earlier than --until (${timeText(until)})`);

  if (until !== undefined) return { since, until, words: `between ${timeText(since)} and ${timeText(until)}` };
  const words = from instanceof Duration ? `in the last ${from.toString()}` : `since ${timeText(since)}`;
  return { since, until, words };
}
