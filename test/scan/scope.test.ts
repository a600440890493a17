import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { matchesAny } from '../../lib/base/match.ts';
import { namespaceGuards } from '../../lib/cluster/namespaces.ts';
import { keepMarkOn } from '../../lib/collectors/marks.ts';
import { settingsOf, stopClock } from '../collectors/judge.ts';

stopClock();

const marked = (labels = {}, annotations = {}) => ({ name: 'shop', labels, annotations });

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
])("team a's namespace shop under %j is guarded by %s", (namespaces, reason) => {
  expect(namespaceGuards('shop', marked({ team: 'a' }), settingsOf({ namespaces }).namespaces)[0]?.reason).toBe(reason);
});

test('a Namespace that was not seen protects all that is in it', () => {
  expect(namespaceGuards('shop', undefined, settingsOf().namespaces)).toMatchObject([{ reason: 'NamespaceUnknown' }]);
});

test.each([
  ['true', true],
  ['', true],
  ['no', true],
  ['False', true],
  ['false', false],
])('kubesweep/keep: "%s", as a label or an annotation, is a mark: %s', (value, isMark) => {
  const mark = { 'kubesweep/keep': value };
  expect([marked(mark), marked({}, mark)].map((each) => keepMarkOn(each).length > 0)).toEqual([isMark, isMark]);
});

test('a label that says false does not undo an annotation', () => {
  expect(keepMarkOn(marked({ 'kubesweep/keep': 'false' }, { 'kubesweep/keep': 'true' }))).toHaveLength(1);
});
