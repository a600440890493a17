import * as z from 'zod';
import { emptyByDefault, expected, list, mapOf, text } from '../base/values.ts';

/** From Sunday, as JavaScript counts them. */
export const WEEKDAYS = ['Sun', 'Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat'] as const;
const FULL_NAMES = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'];

const weekday = z.preprocess(
  (input) => {
    const typed = typeof input === 'string' ? input.trim().toLowerCase() : '';
    return WEEKDAYS[FULL_NAMES.findIndex((name) => typed.length >= 3 && name.startsWith(typed))] ?? input;
  },
  z.enum(WEEKDAYS, expected('one day of the week, such as Sat')),
);

const CLOCK = String.raw`([01]?\d|2[0-3]):[0-5]\d`;

const hours = text(
  new RegExp(String.raw`^${CLOCK} *[-–] *(${CLOCK}|24:00)$`),
  'two times on the 24-hour clock, such as "18:00-08:00"',
)
  .transform((typed) =>
    typed
      .split(/ *[-–] */)
      .map((time) => time.padStart(5, '0'))
      .join('-'),
  )
  .refine(
    (range) => range.slice(0, 5) !== range.slice(6),
    'the two times are the same; for whole days, leave hours out',
  );

const A_DATE = 'a date as year-month-day, such as 2026-12-20';
const date = text(/^[2-9]\d{3}-\d\d-\d\d$/, A_DATE).refine(
  (typed) => z.iso.date().safeParse(typed).success,
  expected(A_DATE),
);

// An abbreviation is refused though Intl knows some: its EST has no summer time, and its BST is in Bangladesh.
const A_ZONE = 'a time zone such as Europe/Berlin or UTC';
const timeZone = text(/^([Uu][Tt][Cc]|[A-Za-z_]+(\/[\w+-]+)+)$/, A_ZONE).refine(isKnownZone, expected(A_ZONE));

function isKnownZone(name: string): boolean {
  // The default is spared, since the first use of Intl takes megabytes.
  if (name === 'UTC') return true;
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone: name }));
  } catch {
    return false;
  }
}

const freeze = mapOf({
  days: list(weekday)
    .min(1, 'name a day, or leave days out to mean every day')
    .optional()
    .describe('Days of the week, such as Sat. Unset: every day.'),
  hours: hours.optional().describe('Such as "18:00-08:00". Unset: all day.'),
  from: date.optional().describe('The first day. It needs `to`.'),
  to: date.optional().describe('The last day.'),
  timeZone: timeZone.prefault('UTC').describe('The zone of the other keys, such as Europe/Berlin.'),
})
  .refine((entry) => entry.days ?? entry.hours ?? entry.from ?? entry.to, 'a freeze needs days, hours or dates')
  .refine(({ from, to }) => from === undefined || to !== undefined, {
    path: ['from'],
    message: 'from needs to; for a freeze with no end, write `mode: plan`',
  })
  .refine(({ from = '', to }) => to === undefined || from <= to, {
    path: ['to'],
    message: 'this is before from',
    when: ({ issues }) => issues.length === 0,
  });

export const freezeList = emptyByDefault(freeze).describe('While one of these holds, the cluster only plans.');

export type Freeze = z.output<typeof freeze>;
