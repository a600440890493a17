import { expect, test } from 'vitest';
import { Overtaken, WriteGate } from '../../lib/apply/gate.ts';
import { block, change, keep, type Verdict } from '../../lib/collectors/verdict.ts';
import { judge } from '../plan/verdicts.ts';
import { evictedPod } from '../support/fixtures/index.ts';

const DELETE = change('delete', 'Evicted', 'evicted', 0);

/** For a dead pod whose collector, asked again, says this. */
async function gateWith(verdict: Verdict) {
  const candidate = (await judge([evictedPod('p', { owner: 'None' })], {}, ['pods'])).byName.p;
  const cases = [{ ...candidate.cases[0], confirm: async () => verdict }];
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
