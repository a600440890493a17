import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { matchesAny } from '../../lib/base/match.ts';
import { stopClock } from '../collectors/judge.ts';
import { judge } from '../plan/verdicts.ts';
import { evictedPod, namespace, replicaSet } from '../support/fixtures/index.ts';

stopClock();

const verdictOn = async (options, others = [], policy = {}) =>
  judge([evictedPod('shop/p', { owner: 'None', ...options }), others], policy, ['pods']);
const GOES = 'delete Evicted';

test.each([
  ['shop', 'shop', true],
  ['shop', 'shop-2', false],
  ['shop', 'my-shop', false],
  ['shop', 'Shop', false],
  ['shop*', 'shop', true],
  ['shop-?', 'shop-2', true],
  ['shop-?', 'shop-', false],
  ['shop-?', 'shop-22', false],
  ['OutOf*', 'OutOfnvidia.com/gpu', true],
  ['a.b', 'axb', false],
  ['[ab]', 'a', false],
])('the glob %s against %s: %s', (pattern, value, expected) => {
  expect(matchesAny([pattern], value)).toBe(expected);
});

test('only * and ? are special in a glob', () => {
  const reference = (pattern: string, value: string): boolean => {
    if (pattern === '') return value === '';
    const rest = pattern.slice(1);
    if (pattern[0] === '*') return reference(rest, value) || (value !== '' && reference(pattern, value.slice(1)));
    return value !== '' && (pattern[0] === '?' || pattern[0] === value[0]) && reference(rest, value.slice(1));
  };
  const text = (alphabet: string) => fc.string({ unit: fc.constantFrom(...alphabet.split('')), maxLength: 4 });
  fc.assert(
    fc.property(text('aa**?./\\+('), text('aaa./\\+('), (pattern, value) => {
      expect(matchesAny([pattern], value)).toBe(reference(pattern, value));
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test.each([
  [{}, undefined],
  [{ include: [] }, 'OutOfScope'],
  [{ include: ['s*'] }, undefined],
  [{ include: ['shop'], exclude: ['s*'] }, 'OutOfScope'],
  [{ labels: { team: 'a' } }, undefined],
  [{ labels: { team: 'b' } }, 'OutOfScope'],
  [{ labels: { team: 'a', tier: 'dev' } }, 'OutOfScope'],
])("a pod in team a's namespace shop under %j is kept by %s", async (namespaces, reason) => {
  const { verdicts } = await verdictOn({}, [namespace('shop', { labels: { team: 'a' } })], { namespaces });
  // A namespace that the policy leaves out by name may not even be listed.
  expect(verdicts.p ?? 'keep OutOfScope').toBe(reason ? `keep ${reason}` : GOES);
});

test("a collector's own namespaces narrow the policy's, and cannot widen them", async () => {
  const under = async (include, namespaces) =>
    (await verdictOn({}, [], { namespaces: { include }, pods: { namespaces } })).verdicts.p;
  expect(await under(['*'], ['sh*'])).toBe(GOES);
  expect(await under(['*'], ['etl'])).toBe('keep OutOfScope');
  expect(await under(['e*'], ['shop'])).toBe('keep OutOfScope');
});

test('a Namespace that was not seen protects all that is in it', async () => {
  expect((await verdictOn({}, [namespace('other')])).verdicts).toEqual({ p: 'keep NamespaceUnknown' });
});

// The clock stands at noon on 2025-06-01.
test.each([
  ['kubesweep/keep', 'true', 'keep KeepMark', undefined],
  ['kubesweep/keep', '', 'keep KeepMark', undefined],
  ['kubesweep/keep', 'no', 'keep KeepMark', undefined],
  ['kubesweep/keep', 'False', 'keep KeepMark', undefined],
  ['kubesweep/keep', 'false', GOES, undefined],
  ['kubesweep/keep', '14d', 'keep KeepMark', 'keep-until'],
  ['kubesweep/keep', '2020-01-01', 'keep KeepMark', 'keep-until'],
  ['kubesweep/kep', 'true', 'keep InvalidMark', 'Correct the key'],
  ['Kubesweep/keep', 'true', 'keep InvalidMark', 'Correct the key'],
  ['kubesweep.io/keep', 'true', 'keep InvalidMark', 'Correct the key'],
  ['kubesweep/keep-until', '2025-06-01', 'keep KeepMark', undefined],
  ['kubesweep/keep-until', '2025-05-31', GOES, undefined],
  ['kubesweep/keep-until', '2025-06-01T13:30:00+01:00', 'keep KeepMark', undefined],
  ['kubesweep/keep-until', '2025-06-01T12:30:00+01:00', GOES, undefined],
  ['kubesweep/keep-until', '2025-02-30', 'keep InvalidMark', 'as a date'],
  ['kubesweep/keep-until', 'friday', 'keep InvalidMark', 'as a date'],
])('%s: "%s" on a pod, its owner or its Namespace gives %s', async (key, value, verdict, hint) => {
  for (const marked of [{ labels: { [key]: value } }, { annotations: { [key]: value } }]) {
    const controller = replicaSet('shop/web', marked);
    for (const [own, others] of [
      [marked, []],
      [{ controller }, [controller]],
      [{}, [namespace('shop', marked)]],
    ]) {
      const { verdicts, warnings } = await verdictOn(own, others);
      expect([verdicts.p, warnings.map((each) => each.hint.includes(hint))]).toEqual([verdict, hint ? [true] : []]);
    }
  }
});

test('a pod under a keep-until says when it can go', async () => {
  expect((await verdictOn({ labels: { 'kubesweep/keep-until': '2025-06-01' } })).goesIn('p')).toBe(12 * 3_600_000);
});

test('a label that says false does not undo an annotation', async () => {
  const marks = { labels: { 'kubesweep/keep': 'false' }, annotations: { 'kubesweep/keep': 'true' } };
  expect((await verdictOn(marks)).verdicts).toEqual({ p: 'keep KeepMark' });
});
