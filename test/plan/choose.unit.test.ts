import { expect, test } from 'vitest';
import { block, change, keep, type Verdict } from '../../lib/collectors/verdict.ts';
import { PODS, REVISIONS } from '../../lib/kube/objects/resources.ts';
import { choose } from '../../lib/plan/choose.ts';
import type { Decision } from '../../lib/plan/decision.ts';
import { Progress } from '../../lib/sweep/progress.ts';
import { settingsOf, stopClock } from '../collectors/judge.ts';

stopClock();

function judgement(id: string, verdict: Verdict, resource = PODS, collector = resource.plural): Decision {
  const [namespace, name = ''] = id.split('/');
  return {
    collector,
    resource,
    namespace,
    name,
    uid: id,
    resourceVersion: '1',
    controller: undefined,
    workload: undefined,
    node: undefined,
    rule: undefined,
    isTrial: false,
    verdict,
    isProtected: verdict.decision === 'keep' && verdict.guards[0].reason === 'KeepMark',
    errors: [],
    cases: [],
  };
}
const since = (time: number) => change('delete', 'Evicted', '', time);

const pods = [
  judgement('big/new', since(9)),
  judgement('big/tie-b', since(5)),
  judgement('big/tie-a', since(5)),
  judgement('big/old', since(1)),
  judgement('small/only', since(9)),
  judgement('big/held', block(since(0), 'Finalizers', '', 'hint')),
  judgement('big/kept', keep('NotEnded', '')),
];
const revisions = [judgement('big/rev-2', since(2), REVISIONS), judgement('big/rev-1', since(1), REVISIONS)];
const ORDER = ['big/old', 'big/rev-1', 'small/only', 'big/rev-2', 'big/tie-a', 'big/tie-b', 'big/new'];

function plan(limits: object, listed = pods) {
  const choice = choose({ decisions: [...listed, ...revisions], unlisted: [] }, settingsOf({ limits }).limits);
  const progress = new Progress();
  progress.planned(choice);
  const having = (outcome: string) =>
    progress.list.actions.filter((action) => action.outcome === outcome).map(({ uid }) => uid);
  return { chosen: having('planned'), deferred: having('deferred'), blocked: having('blocked'), errors: choice.errors };
}

test('candidates are taken in turns across collectors and namespaces, oldest first, however they were listed', () => {
  expect(plan({}).chosen).toEqual(ORDER);
  expect(plan({}, pods.toReversed()).chosen).toEqual(ORDER);
});

test.each([0, 1, 3, 7, 8])('maxChanges: %i takes the head of that order, and spends nothing on the blocked', (cap) => {
  expect(plan({ maxChanges: cap })).toEqual({
    chosen: ORDER.slice(0, cap),
    deferred: ORDER.slice(cap),
    blocked: ['big/held'],
    errors: [],
  });
});

test('abortAbove lets exactly that many through', () => {
  expect(plan({ abortAbove: 7 })).toMatchObject({ chosen: ORDER, errors: [] });
});

test('one more blocks them all, even where maxChanges would take fewer', () => {
  expect(plan({ abortAbove: 6, maxChanges: 2 })).toMatchObject({
    chosen: [],
    deferred: [],
    blocked: ['big/held', ...ORDER],
    errors: [{ message: expect.stringContaining('limits.abortAbove (6)') }],
  });
});

test('under a cap, the namespace with the oldest litter has the first turn', () => {
  const listed = [judgement('a/new', since(8)), judgement('b/new', since(9)), judgement('z/old', since(0))];
  expect(plan({ maxChanges: 3 }, listed).chosen).toEqual(['z/old', 'big/rev-1', 'a/new']);
});

test.each([
  ['both would delete it', since(1), since(2), ['pods change']],
  ['the second blocks it', since(1), block(since(0), 'Finalizers', '', 'hint'), ['nodes block']],
  ['the first blocks it', block(since(0), 'Finalizers', '', 'hint'), since(1), ['pods block']],
  ['the first is told that it is protected', keep('KeepMark', ''), since(1), []],
  ['the second is told so', since(1), keep('KeepMark', ''), []],
  ['the first has no use for it', keep('NotEnded', ''), since(1), ['nodes change']],
])('an object that two collectors judge gets one action where %s', (_, first, second, expected) => {
  const { queue, held } = choose(
    { decisions: [judgement('a/x', first), judgement('a/x', second, PODS, 'nodes')], unlisted: [] },
    settingsOf().limits,
  );
  const actions = [...queue, ...held.map(([litter]) => litter)];
  expect(actions.map(({ collector, verdict }) => `${collector} ${verdict.decision}`)).toEqual(expected);
});
