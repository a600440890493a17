import { expect, test } from 'vitest';
import { Overtaken, WriteGate } from '../../lib/apply/gate.ts';
import { block, change, keep, type Verdict } from '../../lib/collectors/verdict.ts';

const DELETE = change('delete', 'StaleRevision', 'stale', 0);
const gateWith = (verdict: Verdict | undefined) =>
  new WriteGate(DELETE, [{ facts: [], judge: () => verdict }], (admit) => admit(), new AbortController().signal);

test.for([
  ['keep', keep('Routed', 'routed'), 'routed'],
  ['block', block(DELETE, 'Finalizers', 'held', 'hint'), 'held'],
  ['another action', change('forceDelete', 'StuckTerminating', 'stuck', 0), 'stuck'],
  ['no verdict', undefined, 'it could not be judged again'],
] as const)('a recheck that gives %s stops the write', async ([, verdict, message]) => {
  const gate = gateWith(verdict);
  await expect(gate.open()).rejects.toEqual(new Overtaken(message));
  expect(gate.isOpen()).toBe(false);
});

test('a recheck that gives the same change lets it through', async () => {
  const gate = gateWith({ ...DELETE, reason: 'OverMaximum' });
  await gate.open();
  expect(gate.isOpen()).toBe(true);
});
