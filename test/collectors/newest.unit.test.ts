import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { memberOf, Newest } from '../../lib/collectors/newest.ts';
import { policy, problemsOf } from '../config/read.ts';
import { judge } from '../plan/verdicts.ts';
import * as make from '../support/fixtures/index.ts';
import { stopClock } from './judge.ts';

stopClock();

describe('Newest', () => {
  const member = fc
    .record({ group: fc.constantFrom('a', 'b'), rank: fc.nat(5), uid: fc.nat(15).map((n) => `u${n + 10}`) })
    .map((each) => ({ ...each, tieBreak: each.uid }));
  const newestOf = (all, keep) =>
    ['a', 'b'].flatMap((group) =>
      all
        .filter((each) => each.group === group)
        .toSorted((x, y) => y.rank - x.rank || y.uid.localeCompare(x.uid))
        .slice(0, keep),
    );

  test('holds exactly the newest of each group, in whichever order they come', () => {
    const members = fc.uniqueArray(member, { selector: ({ uid }) => uid });
    fc.assert(
      fc.property(members, fc.nat(4), (all, keep) => {
        const newest = new Newest(keep);
        for (const each of all) newest.set(each.uid, each);
        expect(new Set(all.filter((each) => newest.has(each)))).toEqual(new Set(newestOf(all, keep)));
      }),
    );
  });

  test('of two with one rank, the later creation wins, and then the later name', () => {
    const made = [
      ['z', 999],
      ['a', 1000],
      ['b', 1000],
    ] as const;
    const members = made.map(([name, creationTimestamp]) => memberOf({ name, uid: name, creationTimestamp }, 'all', 0));
    const kept = (keep: number) => {
      const newest = new Newest(keep);
      for (const each of members) newest.set(each.uid, each);
      return members.filter((each) => newest.has(each)).map(({ uid }) => uid);
    };
    expect([kept(1), kept(2)]).toEqual([['b'], ['a', 'b']]);
  });

  test('never gives up one of the newest, whatever is changed or removed', () => {
    fc.assert(
      fc.property(fc.array(fc.tuple(member, fc.boolean()), { maxLength: 60 }), fc.nat(4), (events, keep) => {
        const [newest, present] = [new Newest(keep), new Map()];
        for (const [each, isRemoved] of events) {
          newest.set(each.uid, isRemoved ? undefined : each);
          if (isRemoved) present.delete(each.uid);
          else present.set(each.uid, each);
          expect(newestOf([...present.values()], keep).filter((one) => !newest.has(one))).toEqual([]);
        }
      }),
    );
  });
});

describe('keep, per and ownerKinds in a rule', () => {
  const labels = { sweep: 'yes' };
  const rule = (own) => ({
    name: 'r',
    resource: 'widgets.widgets.example',
    labels,
    after: '1d',
    mode: 'apply',
    ...own,
  });
  const widget = (id, created, options: make.ObjectOptions = {}) =>
    make.addOn('Widget', id, { created, ...options, labels: { ...labels, ...options.labels } });
  const verdicts = async (objects, ...rules) => (await judge(objects, { rules: rules.map(rule) })).verdicts;

  test('each namespace keeps the newest of what the rule selects, however old', async () => {
    const objects = [
      widget('a/old', '9d'),
      widget('a/second', '8d'),
      widget('a/young', '1h'),
      widget('a/leaving', '2h', { deleted: '1m', finalizers: ['example.com/hold'] }),
      make.addOn('Widget', 'a/other', { created: '1m' }),
      widget('b/alone', '99d'),
    ];
    expect(await verdicts(objects, { keep: 2 })).toEqual({
      old: 'delete RuleMatched',
      second: 'keep AmongNewest',
      young: 'keep AmongNewest',
      leaving: 'keep AmongNewest',
      other: 'keep NotSelected',
      alone: 'keep AmongNewest',
    });
  });

  test('the order is by since', async () => {
    const objects = [
      widget('first', '9d', { status: { at: make.ago('2d') } }),
      widget('last', '8d', { status: { at: make.ago('5d') } }),
    ];
    expect(await verdicts(objects, { keep: 1, since: 'timestamp(object.status.at)' })).toEqual({
      first: 'keep AmongNewest',
      last: 'delete RuleMatched',
    });
  });

  test.each(['app', 'constructor'])('per: %s groups by that label, and warns of an object without it', async (per) => {
    const of = (value) => ({ labels: { [per]: value } });
    const objects = [
      widget('x1', '9d', of('x')),
      widget('x2', '8d', of('x')),
      widget('y1', '9d', of('y')),
      widget('bare', '9d'),
    ];
    const result = await judge(objects, { rules: [rule({ keep: 1, per })] });
    expect(result.verdicts).toEqual({
      x1: 'delete RuleMatched',
      x2: 'keep AmongNewest',
      y1: 'keep AmongNewest',
      bare: 'keep Ungrouped',
    });
    expect(result.warnings).toEqual([
      {
        message: `could not judge Widget default/bare: rule r groups by the label ${per}, which it lacks`,
        hint: expect.stringContaining('per'),
      },
    ]);
  });

  test('ownerKinds lets a rule take what those kinds control, and per: owner groups by each', async () => {
    const [one, two] = ['one', 'two'].map((name) => make.addOn('Gadget', name));
    const rollout = make.addOn('Rollout', 'rollout');
    const objects = [
      [one, two, rollout],
      widget('one-1', '9d', { controller: one }),
      widget('one-2', '8d', { controller: one }),
      widget('two-1', '9d', { controller: two }),
      widget('foreign', '9d', { controller: rollout }),
      widget('bare', '9d'),
    ];
    const grouped = { 'one-1': 'delete RuleMatched', 'one-2': 'keep AmongNewest', 'two-1': 'keep AmongNewest' };
    expect(await verdicts(objects, { ownerKinds: ['Gadget'], keep: 1, per: 'owner' })).toEqual({
      ...grouped,
      foreign: 'keep Controlled',
      bare: 'keep NotSelected',
    });
    expect(await verdicts(objects, { ownerKinds: ['Gadget', 'None'], keep: 1, per: 'owner' })).toMatchObject({
      ...grouped,
      bare: 'keep Ungrouped',
    });
    expect(await verdicts(objects, {})).toMatchObject({ 'one-1': 'keep Controlled', bare: 'delete RuleMatched' });
  });

  test('a rule on pods takes those of any controller, unless it lists some', async () => {
    const pods = ['Job', 'None'].map((owner) => make.endedPod(owner.toLowerCase(), { owner, labels }));
    expect(await verdicts(pods, { resource: 'pods' })).toEqual({
      job: 'delete RuleMatched',
      none: 'delete RuleMatched',
    });
    expect(await verdicts(pods, { resource: 'pods', ownerKinds: ['None'] })).toEqual({
      job: 'keep Controlled',
      none: 'delete RuleMatched',
    });
  });

  test('each rule counts for itself', async () => {
    const objects = [widget('w1', '9d'), widget('w2', '8d'), widget('w3', '7d')];
    const { byName } = await judge(objects, { rules: [rule({ keep: 2 }), rule({ name: 'strict', keep: 1 })] });
    expect(
      Object.values(byName).map(({ name, rule: by, verdict }) => [name, verdict.decision === 'change' && by]),
    ).toEqual([
      ['w1', 'r'],
      ['w2', 'strict'],
      ['w3', false],
    ]);
  });

  test.each([
    [{ per: 'app' }, /rules\[0\]\.per: per does nothing without keep/],
    [{ keep: -1 }, /a whole number of 0 or more/],
    [{ keep: 1, per: 'app=web' }, /owner, or one label's key/],
    [{ ownerKinds: ['cronworkflows'] }, /a kind such as/],
  ])('%j is refused', (own, why) => {
    expect(problemsOf(() => policy(JSON.stringify({ rules: [rule(own)] })))).toEqual([expect.stringMatching(why)]);
  });
});
