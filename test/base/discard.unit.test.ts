import { expect, test } from 'vitest';
import { discard } from '../../lib/base/discard.ts';

test('a large buffer is emptied', () => {
  const page = Buffer.alloc(100_000, 'x');
  discard(page);
  expect(page.length).toBe(0);
});

test('a small buffer leaves its neighbours in the pool as they were', () => {
  const [before, small, after] = [Buffer.from('before'), Buffer.from('small'), Buffer.from('after')];
  discard(small);
  expect([before.toString(), after.toString()]).toEqual(['before', 'after']);
});
