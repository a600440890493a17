import { describe, expect, test } from 'vitest';
import { futileLayers, passedFreezes } from '../../lib/config/advice.ts';
import { frozenAt, nextFreezeAfter } from '../../lib/config/calendar.ts';
import { cautionsOf } from '../../lib/config/cautions.ts';
import { resolveSettings } from '../../lib/config/resolve.ts';
import { parameters, policy, problemsOf, PROD, settingsOf } from './read.ts';

const freezes = (entries: string) => settingsOf(`freeze: [${entries}]`).freeze;

/** The freeze holds from `start` to just before `end`, and at no other time near them. */
function expectSpan(entries: string, start: string, end: string) {
  const [list, from, to] = [freezes(entries), Date.parse(start), Date.parse(end)];
  const untilAt = (time: number) => frozenAt(list, time)?.until;
  const until = end.replace('Z', ':00Z');
  expect([from - 1, from, (from + to) / 2, to - 1, to].map(untilAt)).toEqual([
    undefined,
    until,
    until,
    until,
    undefined,
  ]);
  expect(nextFreezeAfter(list, from - 3_600_000)).toBe(from);
}

test.each([
  ['{days: [Sat, Sun]}', '2026-01-10T00:00Z', '2026-01-12T00:00Z'],
  ['{days: [Sat, Sun], timeZone: Europe/Berlin}', '2026-01-09T23:00Z', '2026-01-11T23:00Z'],
  ['{days: [Mon], timeZone: Pacific/Kiritimati}', '2026-01-11T10:00Z', '2026-01-12T10:00Z'],
  ['{hours: "09:00-17:30", timeZone: Asia/Kathmandu}', '2026-01-09T03:15Z', '2026-01-09T11:45Z'],
  ['{hours: "18:00-24:00"}', '2026-01-09T18:00Z', '2026-01-10T00:00Z'],
  ['{days: [Fri], hours: "18:00-08:00"}', '2026-01-09T18:00Z', '2026-01-10T08:00Z'],
  ['{days: [Sat, Sun]}, {hours: "18:00-08:00"}', '2026-01-09T18:00Z', '2026-01-12T08:00Z'],
  ['{from: 2026-12-20, to: 2027-01-04}', '2026-12-20T00:00Z', '2027-01-05T00:00Z'],
  ['{from: 2026-12-20, to: 2031-01-04, timeZone: America/New_York}', '2026-12-20T05:00Z', '2031-01-05T05:00Z'],
  ['{from: 2028-02-29, to: 2028-02-29, hours: "22:00-02:00"}', '2028-02-29T22:00Z', '2028-03-01T02:00Z'],
])('%s holds from %s until %s', expectSpan);

describe('summer time', () => {
  const berlin = (keys: string) => `{${keys}, timeZone: Europe/Berlin}`;

  test.each([
    ['a day of 23 hours', berlin('days: [Sun]'), '2026-03-28T23:00Z', '2026-03-29T22:00Z'],
    ['a day of 25 hours', berlin('days: [Sun]'), '2026-10-24T22:00Z', '2026-10-25T23:00Z'],
    ['a short night', berlin('hours: "18:00-08:00"'), '2026-03-28T17:00Z', '2026-03-29T06:00Z'],
    ['a long night', berlin('hours: "18:00-08:00"'), '2026-10-24T16:00Z', '2026-10-25T07:00Z'],
    ['hours that are skipped', berlin('hours: "02:10-02:50"'), '2026-03-29T00:10Z', '2026-03-29T01:50Z'],
    ['hours that come twice', berlin('hours: "02:10-02:50"'), '2026-10-25T00:10Z', '2026-10-25T01:50Z'],
    ['a day with no midnight', '{days: [Sun], timeZone: America/Santiago}', '2026-09-06T03:00Z', '2026-09-07T03:00Z'],
  ])('%s', (_, ...span) => expectSpan(...span));
});

test('days, hours and zones may be typed as people do', () => {
  expect(freezes('{days: [saturday, SUN, Thurs], hours: 8:00 – 9:30, timeZone: utc}')).toEqual([
    { days: ['Sat', 'Sun', 'Thu'], hours: '08:00-09:30', timeZone: 'utc' },
  ]);
});

test.each([
  ['timeZone: Europe/Berlim', 'a time zone such as'],
  ['timeZone: EST', 'a time zone such as'],
  ['timeZone: "+02:00"', 'a time zone such as'],
  ['days: [Sa]', 'one day of the week'],
  ['days: [Mon-Fri]', 'one day of the week'],
  ['days: []', 'name a day'],
  ['hours: 6pm-8am', 'the 24-hour clock'],
  ['hours: "24:00-08:00"', 'the 24-hour clock'],
  ['hours: "8:00-08:00"', 'the two times are the same'],
  ['to: 2027-02-29', 'a date as year-month-day'],
  ['to: 01/04/2027', 'a date as year-month-day'],
  ['from: 2026-12-20', 'from needs to'],
  ['{from: 2026-12-20, to: 2026-01-04}', 'this is before from'],
  ['timeZone: Europe/Berlin', 'needs days, hours or dates'],
])('%s is refused with its line', (entry, why) => {
  const problems = problemsOf(() => policy(`mode: apply\nfreeze:\n  - ${entry}\n`));
  expect(problems).toContainEqual(expect.stringMatching(new RegExp(`^p\\.yaml:3:\\d+: freeze\\[0\\].*${why}`)));
});

test('a date in another form is not also said to be too early', () => {
  expect(problemsOf(() => policy('freeze: [{from: 2026-12-20, to: 04.01.2027}]'))).toEqual([
    expect.stringContaining('year-month-day'),
  ]);
});

test('a layer adds to the freezes beneath it, and cannot lift them', () => {
  const config = parameters({
    policy: '{freeze: [{days: [Sat]}], overrides: [{match: {name: prod}, freeze: []}]}',
    'clusters/prod': 'freeze: [{days: [Sun]}]',
  });
  expect(resolveSettings(config, PROD).settings.freeze.map(({ days }) => days)).toEqual([['Sat'], ['Sun']]);
});

test('a freeze that has passed is told with its line, but not by a run', () => {
  const config = policy('freeze:\n  - {days: [Sat]}\n  - {from: 2025-12-20, to: 2026-01-04}');
  const at = (time: string) => passedFreezes(config, Date.parse(time)).map(({ message }) => message);

  expect(at('2026-01-04T23:59Z')).toEqual([]);
  expect(at('2026-01-05T00:00Z')).toEqual([expect.stringMatching(/^p\.yaml:3:5: freeze\[1\]: .* has passed$/)]);
  expect(cautionsOf(config)).toEqual([]);
});

test('freezes that leave no gap have no end, and draw a warning', () => {
  const entries = '{hours: "08:00-18:00"}, {hours: "18:00-08:00"}';
  expect(frozenAt(freezes(entries), Date.now())).toEqual({ by: expect.any(String), until: undefined });
  expect(futileLayers(policy(`freeze: [${entries}]`))).toEqual([
    { message: 'p.yaml: the freezes leave no time in which to sweep' },
  ]);
});
