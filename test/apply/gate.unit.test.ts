import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Overtaken, WriteGate } from '../../lib/apply/gate.ts';
import { Fact, Facts } from '../../lib/cluster/facts.ts';
import { block, change, keep, type Verdict } from '../../lib/collectors/verdict.ts';
import { arbitrate } from '../../lib/plan/arbitrate.ts';
import { decide } from '../../lib/plan/decide.ts';
import { judge } from '../plan/verdicts.ts';
import { evictedPod } from '../support/fixtures/index.ts';

const DELETE = change('delete', 'Evicted', 'evicted', 0);

const deadPod = async () => (await judge([evictedPod('p', { owner: 'None' })], {}, ['pods'])).byName.p;
const gateOf = (candidate) =>
  new WriteGate(candidate, { facts: [], check() {} }, (admit) => admit(), new AbortController().signal);

/** For a dead pod whose facts are due, and whose collector, asked again, says this. */
async function gateWith(verdict: Verdict, read = async (_evidence) => {}) {
  const candidate = await deadPod();
  const cases = [{ ...candidate.cases[0], confirm: (evidence) => read(evidence).then(() => verdict) }];
  return gateOf({ ...candidate, cases, standsUntil: -Infinity });
}

function useFakeClock() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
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
  useFakeClock();
  for (const fact of facts) {
    void fact.reading(0);
    await vi.advanceTimersByTimeAsync(230);
  }
  const opened = gate.open().then(() => gate.isOpen());
  await Promise.all([vi.advanceTimersByTimeAsync(5000), expect(opened).resolves.toBe(true)]);
});

describe("the plan's decision", () => {
  const KEEP = keep('OwnerRunning', 'running');

  /** Plans a dead pod as several collectors would, with one of these ways to confirm it each. */
  async function planned(...confirms: ((facts: Facts) => Promise<Verdict>)[]) {
    useFakeClock();
    const [own] = (await deadPod()).cases;
    const cases = confirms.map((confirm) => ({ ...own, confirm: ({ facts }) => confirm(facts) }));
    return gateOf(arbitrate(await Promise.all(cases.map((each) => decide([each], new Facts()))))[0]);
  }

  /** It allows the delete when it is first read, and never again. It is due before the pod's other facts. */
  const turning = () => new Fact<Verdict>(1000, async (_, last) => (last ? KEEP : DELETE));

  test('stands while its facts are fresh, and no longer', async () => {
    const fact = turning();
    const confirm = vi.fn<(facts: Facts) => Promise<Verdict>>((facts) => facts.get(fact));
    const gate = await planned(confirm);
    await gate.open();
    expect([gate.isOpen(), confirm.mock.calls.length]).toEqual([true, 1]);

    vi.advanceTimersByTime(1001);
    expect(gate.isOpen()).toBe(false);
    await expect(gate.open()).rejects.toEqual(new Overtaken('running'));
  });

  test('stands no longer than the facts of a case that did not win', async () => {
    const fact = turning();
    const gate = await planned(
      async () => DELETE,
      (facts) => facts.get(fact),
    );
    vi.advanceTimersByTime(1001);
    expect(gate.isOpen()).toBe(false);
  });

  test('does not stand at all where it took what a collector had read', async () => {
    const gate = await planned((facts) => facts.firstOr<Verdict>(DELETE, async () => KEEP));
    expect(gate.isOpen()).toBe(false);
    await expect(gate.open()).rejects.toEqual(new Overtaken('running'));
  });
});
