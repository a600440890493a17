import { expect, onTestFinished, test, vi } from 'vitest';
import { Overtaken, WriteGate } from '../../lib/apply/gate.ts';
import { Fact } from '../../lib/cluster/facts.ts';
import { block, change, keep, type Verdict } from '../../lib/collectors/verdict.ts';
import { judge } from '../plan/verdicts.ts';
import { evictedPod } from '../support/fixtures/index.ts';

const DELETE = change('delete', 'Evicted', 'evicted', 0);

/** For a dead pod whose collector, asked again, says this. */
async function gateWith(verdict: Verdict, read = async (_evidence) => {}) {
  const candidate = (await judge([evictedPod('p', { owner: 'None' })], {}, ['pods'])).byName.p;
  const cases = [{ ...candidate.cases[0], confirm: (evidence) => read(evidence).then(() => verdict) }];
  return new WriteGate(
    { ...candidate, cases },
    { facts: [], check() {} },
    (admit) => admit(),
    new AbortController().signal,
  );
}

test.for([
  ['keep', keep('OwnerRunning', 'running'), 'running'],
  ['block', block(DELETE, 'Outage', 'held', 'hint'), 'held'],
  ['another action', change('forceDelete', 'StuckTerminating', 'stuck', 0), 'stuck'],
] as const)('a second decision that gives %s stops the write', async ([, verdict, message]) => {
  const gate = await gateWith(verdict);
  await expect(gate.open()).rejects.toEqual(new Overtaken(message));
  expect(gate.isOpen()).toBe(false);
});

test('one that gives the same change lets it through', async () => {
  const gate = await gateWith({ ...DELETE, reason: 'DeadReason' });
  await gate.open();
  expect(gate.isOpen()).toBe(true);
});

test('on a slow cluster, facts that go stale one after another do not hold a write up for good', async () => {
  const facts = Array.from({ length: 10 }, () => new Fact(2000, () => new Promise((done) => setTimeout(done, 500))));
  const gate = await gateWith(DELETE, async (evidence) => {
    await Promise.all(facts.map((fact) => evidence.facts.get(fact)));
  });
  vi.useFakeTimers({ toFake: ['setTimeout', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
  for (const fact of facts) {
    void fact.reading(0);
    await vi.advanceTimersByTimeAsync(230);
  }
  const opened = gate.open().then(() => gate.isOpen());
  await Promise.all([vi.advanceTimersByTimeAsync(5000), expect(opened).resolves.toBe(true)]);
});
