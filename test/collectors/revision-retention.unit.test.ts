import { describe, expect, test } from 'vitest';
import { configuration, revision, route, type RevisionOptions } from '../support/fixtures/index.ts';
import { deleted, judged, stopClock } from './judge.ts';

stopClock();

const STALE = 'delete StaleRevision';
const web = configuration('web', { latestReady: 'web-99' });
/** `web-1`, `web-2` and so on, with their Configuration. */
const family = (...members: RevisionOptions[]) => [
  web,
  ...members.map((options, at) => revision(`web-${at + 1}`, options)),
];
const lastActive = (...ages: string[]) => family(...ages.map((age) => ({ lastActive: age })));
const bounds = (min: number, max: number | string = 'disabled') => ({
  minNonActiveRevisions: min,
  maxNonActiveRevisions: max,
});
const AGELESS = { retainSinceCreateTime: 'disabled', retainSinceLastActiveTime: 'disabled' };

describe('routingState', () => {
  const stamped = (value: string) => ({ annotations: { 'serving.knative.dev/routingStateModified': value } });

  test.each([
    [{ created: '47h59m59s', lastActive: '20h' }, {}, 'keep RecentlyCreated'],
    [{ created: '48h', lastActive: '20h' }, {}, STALE],
    [{ created: '48h1s', lastActive: '20h' }, {}, STALE],
    [{ lastActive: '14h59m59s' }, {}, 'keep RecentlyActive'],
    [{ lastActive: '15h' }, {}, STALE],
    [{ lastActive: '15h1s' }, {}, STALE],
    [{ lastActive: '-1h' }, {}, 'keep RecentlyActive'],
    [{ created: '14h' }, { retainSinceCreateTime: 'disabled' }, 'keep RecentlyActive'],
    [{ created: '16h' }, { retainSinceCreateTime: 'disabled' }, STALE],
    [{ lastActive: '1s' }, { retainSinceLastActiveTime: 'disabled' }, STALE],
    [{}, AGELESS, 'keep Disabled'],
    [stamped('2025-05-31T22:00:01+01:00'), {}, 'keep RecentlyActive'],
    [stamped('2025-05-31T22:00:00+01:00'), {}, STALE],
    ...['', 'yesterday', '1', '2020-01-01', '2020-02-30T00:00:00Z', '2020-01-01T00:00:00'].map(
      (value): [object, object, string] => [stamped(value), bounds(0, 0), 'keep UnreadableTime'],
    ),
  ])('%j under %j: %s', (options, policy, verdict) => {
    expect(judged(family(options), { ...bounds(0), ...policy })).toEqual({ 'web-1': verdict });
  });

  test('the minimum retains the most recently active, not the newest', () => {
    expect(judged(lastActive('3d', '9d', '4d', '8d'), bounds(2))).toEqual({
      'web-1': 'keep WithinMinimum',
      'web-2': STALE,
      'web-3': 'keep WithinMinimum',
      'web-4': STALE,
    });
  });

  test('by default, 20 are retained', () => {
    expect(deleted(lastActive(...Array<string>(20).fill('9d')))).toEqual([]);
    expect(deleted(lastActive(...Array<string>(21).fill('9d')))).toEqual(['web-1']);
  });

  test('those that are too young to go count towards the minimum', () => {
    expect(deleted(lastActive('9d', '8d', '1h', '2h'), bounds(3))).toEqual(['web-1']);
  });

  test('those in use, being deleted or of unreadable age do not', () => {
    const objects = family({}, {}, { routingState: 'active' }, {}, { deleted: '1m' }, stamped('?'));
    expect(deleted([...objects, route('r', { traffic: ['web-4'] })], bounds(1))).toEqual(['web-1']);
  });

  test('the maximum overrides both durations, and takes the least recently active', () => {
    expect(judged(lastActive('1h', '3h', '9d', '2h'), bounds(0, 2))).toEqual({
      'web-1': 'keep RecentlyActive',
      'web-2': 'delete OverMaximum',
      'web-3': STALE,
      'web-4': 'keep RecentlyActive',
    });
  });

  test('a maximum of 0 takes nothing that is in use', () => {
    expect(deleted(family({ routingState: 'active' }, { created: '1s' }), bounds(0, 0))).toEqual(['web-2']);
  });

  test('equal times are ordered by generation as a number, not by name', () => {
    const objects = family({ generation: 10 }, { generation: 9 }, { generation: 100 });
    expect(deleted(objects, bounds(2))).toEqual(['web-2']);
    expect(deleted(objects, { ...bounds(0, 1), ...AGELESS })).toEqual(['web-1', 'web-2']);
  });

  test('each Configuration of each namespace has its own minimum', () => {
    const others = ['api', 'shop/web'].flatMap((id) => [configuration(id), revision(`${id}-1`)]);
    expect(deleted([...family({}, {}), ...others], bounds(1))).toEqual(['web-1']);
  });
});

describe('lastPinned', () => {
  const legacy = (...members: RevisionOptions[]) => family(...members.map((each) => ({ routingState: null, ...each })));
  const pinned = (value: string) => ({ ready: false, annotations: { 'serving.knative.dev/lastPinned': value } });

  test.each([
    [{ created: '47h59m59s', lastPinned: '20h' }, {}, 'keep RecentlyCreated'],
    [{ created: '48h', lastPinned: '20h' }, {}, STALE],
    [{ created: '48h1s', lastPinned: '20h' }, {}, STALE],
    [{ lastPinned: '14h59m59s' }, {}, 'keep RecentlyActive'],
    [{ lastPinned: '15h' }, {}, 'keep RecentlyActive'],
    [{ lastPinned: '15h1s' }, {}, STALE],
    [{ lastPinned: '61m' }, { timeout: '1h' }, STALE],
    [{ lastPinned: '9d' }, { timeout: 'disabled' }, 'keep Disabled'],
    [{ created: '20h', lastPinned: '20h' }, { createDelay: 'disabled' }, STALE],
    [{ ready: true }, {}, 'keep NeverPinned'],
    [{ ready: false }, {}, STALE],
    [{ ready: false, created: '1h' }, {}, 'keep RecentlyCreated'],
    [{ status: { conditions: [{ type: 'Ready', status: 'Unknown' }] } }, {}, STALE],
    [{ status: { conditions: undefined } }, {}, STALE],
    [pinned('+1000'), {}, STALE],
    ...['', ' 1000', '1000.5', '1e3', '0x10', '2020-01-01T00:00:00Z'].map((value): [object, object, string] => [
      pinned(value),
      {},
      'keep UnreadableTime',
    ]),
  ])('%j under %j: %s', (options, limits, verdict) => {
    expect(judged(legacy(options), { lastPinned: { minimumGenerations: 0, ...limits } })).toEqual({ 'web-1': verdict });
  });

  test('the newest by creation fill the minimum, those in use too', () => {
    const objects = legacy(...['5d', '9d', '3d', '8d'].map((created) => ({ created, lastPinned: created })));
    expect(judged([...objects, route('r', { traffic: ['web-3'] })], { lastPinned: { minimumGenerations: 2 } })).toEqual(
      {
        'web-1': 'keep WithinMinimum',
        'web-2': STALE,
        'web-3': 'keep Routed',
        'web-4': STALE,
      },
    );
  });

  test('by default 20 are retained, and equal times are ordered by generation', () => {
    expect(deleted(legacy(...Array.from({ length: 22 }, () => ({ lastPinned: '9d' }))))).toEqual(['web-1', 'web-2']);
  });

  test('auto leaves it once any Revision of the Configuration has a routingState', () => {
    const policy = { ...bounds(0), lastPinned: { minimumGenerations: 0 } };
    const other = [configuration('api'), revision('api-1', { routingState: null, lastPinned: '9d' })];
    expect(judged([...legacy({ lastPinned: '9d' }, { routingState: 'active' }), ...other], policy)).toEqual({
      'web-1': 'keep NotReserve',
      'web-2': 'keep NotReserve',
      'api-1': STALE,
    });
  });
});

describe('config-gc', () => {
  const modern = family(...['9d', '6d', '3d'].map((age) => ({ created: age, lastActive: age })));
  const legacy = family(...['9d', '6d', '3d'].map((age) => ({ created: age, lastPinned: age, routingState: null })));
  const MIN = 'min-non-active-revisions';
  const MAX = 'max-non-active-revisions';
  const CREATE = 'retain-since-create-time';
  const ACTIVE = 'retain-since-last-active-time';
  const GENERATIONS = 'stale-revision-minimum-generations';

  test.each<[Record<string, string>, object, string[]]>([
    [{ _example: 'anything', 'unknown-key': '?' }, {}, []],
    [{ [MIN]: '1' }, {}, ['web-1', 'web-2']],
    [{ [MIN]: '0', [CREATE]: '168h' }, {}, ['web-1']],
    [{ [MIN]: '0', [ACTIVE]: '100h' }, {}, ['web-1', 'web-2']],
    [{ [MIN]: '0', [CREATE]: 'Disabled', [ACTIVE]: 'DISABLED', [MAX]: 'disabled' }, {}, []],
    [{ [MIN]: '0', [CREATE]: 'disabled', [ACTIVE]: 'disabled', [MAX]: '2' }, {}, ['web-1']],
    [{ [MIN]: '2', [CREATE]: '', [ACTIVE]: '', [MAX]: '' }, {}, ['web-1']],
    [{ [GENERATIONS]: '0' }, {}, []],
    [{ [MIN]: ' 0\n', [CREATE]: ' 168h', [ACTIVE]: '48h\n', [MAX]: 'disabled ' }, {}, ['web-1']],
    [{ [MIN]: '-0', [CREATE]: '-0', [ACTIVE]: '-0s', [MAX]: ' ' }, {}, ['web-1', 'web-2', 'web-3']],
    [{ [MIN]: '2', [GENERATIONS]: 'many', 'stale-revision-timeout': '' }, {}, ['web-1']],
    [{ [MIN]: '50' }, { minNonActiveRevisions: 2 }, ['web-1']],
    [{ [MIN]: '50', [CREATE]: '168h' }, { minNonActiveRevisions: 0 }, ['web-1']],
    [{ [MIN]: '0', [CREATE]: '999h' }, { retainSinceCreateTime: '4d' }, ['web-1', 'web-2']],
  ])('%j beneath the policy %j frees %j', (data, policy, names) => {
    expect(deleted(modern, policy, data)).toEqual(names);
  });

  test.each<[Record<string, string>, object, string[]]>([
    [{ [MIN]: '0' }, {}, []],
    [{ [GENERATIONS]: '1' }, {}, ['web-1', 'web-2']],
    [{ [GENERATIONS]: '0', 'stale-revision-create-delay': '168h' }, {}, ['web-1']],
    [{ [GENERATIONS]: '0', 'stale-revision-timeout': '100h' }, {}, ['web-1', 'web-2']],
    [{ [GENERATIONS]: '0', 'stale-revision-timeout': '100h' }, { timeout: '7d' }, ['web-1']],
  ])('under lastPinned, %j beneath the policy %j frees %j', (data, lastPinned, names) => {
    expect(deleted(legacy, { lastPinned }, data)).toEqual(names);
  });

  test.each([
    [CREATE, '2d'],
    [CREATE, '-1h'],
    [CREATE, '-0h1s'],
    [ACTIVE, '15 h'],
    [MIN, ''],
    [MIN, 'disabled'],
    [MIN, '-1'],
    [MIN, '1.5'],
    [MAX, '-1'],
    [MAX, '+50'],
    [MAX, '-0'],
    [MAX, '9223372036854775808'],
    [MAX, '10'],
  ])('%s: "%s" is refused, as Knative refuses it, even where the policy sets its own', (key, value) => {
    expect(() => deleted(modern, bounds(0), { [key]: value })).toThrow(key);
  });

  test('the largest maximum that Knative takes is taken', () => {
    expect(deleted(modern, {}, { [MIN]: '+2', [MAX]: '9223372036854775807' })).toEqual(['web-1']);
  });

  test("a policy's maximum below the cluster's minimum is refused", () => {
    expect(() => deleted(modern, { maxNonActiveRevisions: 30 }, { [MIN]: '50' })).toThrow(/50, from config-gc.*30/);
  });
});
