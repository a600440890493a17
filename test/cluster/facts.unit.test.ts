import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { anyAge, Fact, Facts } from '../../lib/cluster/facts.ts';

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'performance'] }));
afterEach(() => void vi.useRealTimers());

/** A fact that lasts 10 seconds and takes one to read, under one that is derived from it. */
async function readOnce(answer: (count: number) => number = (count) => count) {
  let reads = 0;
  const source = new Fact(10_000, async () => {
    await new Promise((done) => setTimeout(done, 1000));
    return answer(++reads);
  });
  const derived = new Fact(Infinity, (facts) => facts.get(source));
  await Promise.all([anyAge(derived), vi.advanceTimersByTimeAsync(1000)]);
  return { derived, reads: () => reads };
}

test('a fact that writes keep using is renewed before they would have to wait for it', async () => {
  const { derived } = await readOnce();
  await vi.advanceTimersByTimeAsync(8500);
  expect(await new Facts(250).get(derived)).toBe(1);
  await vi.advanceTimersByTimeAsync(1600);
  expect(await new Facts(250).get(derived)).toBe(2);
});

test('a plan renews nothing', async () => {
  const { derived, reads } = await readOnce();
  await vi.advanceTimersByTimeAsync(8500);
  await new Facts().get(derived);
  await vi.advanceTimersByTimeAsync(5000);
  expect(reads()).toBe(1);
});

test('where the early read fails, the old value does not outlast its time', async () => {
  const { derived } = await readOnce((count) => {
    if (count > 1) throw new Error('refused');
    return count;
  });
  await vi.advanceTimersByTimeAsync(8500);
  await new Facts(250).get(derived);
  await vi.advanceTimersByTimeAsync(1600);
  await expect(new Facts(250).get(derived)).rejects.toThrow('refused');
});
