import { expect, test } from 'vitest';
import { DAY, Duration } from '../../lib/base/duration.ts';
import { parseMoment, periodOf } from '../../lib/cli/period.ts';

const NOW = Date.parse('2026-03-20T12:00:00Z');
const period = (since, until?) =>
  periodOf({ since: since && parseMoment(since), until: until && parseMoment(until) }, new Duration(7 * DAY), NOW);

test.for([
  [undefined, undefined, '2026-03-13T12:00Z', undefined],
  ['36h', undefined, '2026-03-19T00:00Z', undefined],
  ['2026-03-01', undefined, '2026-03-01T00:00Z', undefined],
  ['2026-03-01', '2026-03-01', '2026-03-01T00:00Z', '2026-03-02T00:00Z'],
  ['2026-03-01T14:30Z', '2026-03-01T16:30:15+01:00', '2026-03-01T14:30Z', '2026-03-01T15:30:15Z'],
  [' 2026-03-01 14:30:00.000z ', undefined, '2026-03-01T14:30Z', undefined],
  ['3d', '1d', '2026-03-17T12:00Z', '2026-03-19T12:00Z'],
  [undefined, '2026-03-09', '2026-03-03T00:00Z', '2026-03-10T00:00Z'],
  [undefined, '2026-12-31', '2026-03-13T12:00Z', '2027-01-01T00:00Z'],
])('--since %s --until %s is from %s to %s', ([since, until, start, end]) => {
  expect(period(since, until)).toMatchObject({ since: Date.parse(start!), until: end && Date.parse(end) });
});

test.for([
  '01/02/2026',
  '1.2.2026',
  '26-03-01',
  '2026-02-30',
  '2026-03-01T14:30',
  '20260301',
  '7',
  'March 1',
  '-1d',
  '',
])('"%s" is not guessed at', (typed) => {
  expect(() => parseMoment(typed)).toThrow(/a duration .* a date .* a time with its zone/);
});

test.for([
  ['1d', '3d', /must be earlier than --until/],
  ['2026-03-21', undefined, /in the future/],
] as const)('--since %s --until %s can hold nothing, and is refused', ([since, until, cause]) => {
  expect(() => period(since, until)).toThrow(cause);
});
