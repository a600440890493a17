import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Duration, human } from '../../lib/base/duration.ts';

test.each([
  ['0', 0],
  ['90s', 90_000],
  ['1h30m', 5_400_000],
  ['1.5h', 5_400_000],
  ['.5s', 500],
  ['+1m', 60_000],
  ['1m500ms', 60_500],
  ['2000us', 2],
  ['2000µs', 2],
  ['3000000ns', 3],
])('%s is %i ms, to us and to Go', (text, ms) => {
  expect([Duration.parse(text)?.ms, Duration.parseGo(text)?.ms]).toEqual([ms, ms]);
});

test.each([
  ['7d', 604_800_000],
  ['1w1d', 691_200_000],
])('%s is %i ms to us, and nothing to Go', (text, ms) => {
  expect([Duration.parse(text)?.ms, Duration.parseGo(text)]).toEqual([ms, undefined]);
});

test.each(['', '5', 'h', '-1h', '1 h', ' 1h', '1h\n', '1H', '1y', '1h30', '1e3s', '1,5h', '.s', '2562048h'])(
  '%j is no duration',
  (text) => {
    expect(Duration.parse(text)).toBeUndefined();
  },
);

test('a duration that is printed reads back the same', () => {
  fc.assert(
    fc.property(fc.integer({ min: 0, max: 9e12 }), (ms) => Duration.parse(new Duration(ms).toString())?.ms === ms),
    { seed: 1 },
  );
});

test.each([
  [-5000, '0s'],
  [999, '0s'],
  [61_000, '1m1s'],
  [3_661_000, '1h1m'],
  [86_460_000, '1d'],
  [90_000_000, '1d1h'],
])('an age of %i ms is told as %s', (ms, text) => {
  expect(human(ms)).toBe(text);
});
