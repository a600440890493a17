import { describe, expect, test } from 'vitest';
import { eligibleAt } from '../../lib/collectors/verdict.ts';
import {
  configuration,
  KEEP,
  millis,
  podAutoscaler,
  revision,
  route,
  service,
  type Fixture,
  type PodAutoscalerOptions,
} from '../support/fixtures/index.ts';
import { judged, NOW, revisionVerdicts, stopClock } from './judge.ts';

stopClock();

const NO_MINIMUM = { minNonActiveRevisions: 0, lastPinned: { minimumGenerations: 0 } };
const STALE = 'delete StaleRevision';
const old = (options = {}) => revision('web-1', { lastPinned: '9d', ...options });
const web = (options = {}) => configuration('web', { latestReady: 'web-9', ...options });
const noGc = (value: string) => old({ annotations: { 'serving.knative.dev/no-gc': value } });

describe.each(['routingState', 'lastPinned'])('under %s, an old Revision', (strategy) => {
  const tagged = { revisionName: 'web-1', percent: 0, tag: 'old' };
  // A later object takes the place of an earlier one of the same name.
  test.each<[string, Fixture[], string]>([
    ['that nothing protects', [], STALE],
    ['that is the latest ready', [web({ latestReady: 'web-1', latestCreated: 'web-9' })], 'keep LatestReady'],
    ['that is the latest created', [web({ latestCreated: 'web-1' })], 'keep LatestCreated'],
    ["in a Route's spec at 0%", [route('any', { specTraffic: [tagged] })], 'keep Routed'],
    ["in a Route's status", [route('any', { statusTraffic: ['web-1'] })], 'keep Routed'],
    ["in a Service's spec", [service('any', { specTraffic: [tagged] })], 'keep Routed'],
    ["in a Service's status", [service('any', { statusTraffic: ['web-1'] })], 'keep Routed'],
    ['whose name is routed in another namespace', [route('other/web', { traffic: ['web-1'] })], STALE],
    ['whose name begins a routed one', [route('web', { traffic: ['web-10'] })], STALE],
    ['whose Route follows the latest', [route('web', { traffic: [{ configurationName: 'web' }] })], STALE],
    ...['active', 'pending', '', 'Reserve', 'retired'].map((routingState): [string, Fixture[], string] => [
      `labelled "${routingState}"`,
      [old({ routingState })],
      'keep NotReserve',
    ]),
    ['with no label', [old({ routingState: null })], strategy === 'lastPinned' ? STALE : 'keep NotReserve'],
    ['with no-gc "true"', [noGc('true')], 'keep NoGc'],
    ['with no-gc "tRUE"', [noGc('tRUE')], 'keep NoGc'],
    ['with no-gc "false"', [noGc('false')], STALE],
    ['with no-gc "yes"', [noGc('yes')], STALE],
    ['that is marked', [old({ labels: KEEP })], 'keep KeepMark'],
    ['whose Configuration is marked', [web({ annotations: KEEP })], 'keep KeepMark'],
    ['whose Service is marked', [old({ service: 'shop' }), service('shop', { labels: KEEP })], 'keep KeepMark'],
    [
      "whose Configuration's owner is marked",
      [web({ service: 'shop', metadata: { labels: {} } }), service('shop', { annotations: KEEP })],
      'keep KeepMark',
    ],
    ['beside a marked Service of another name', [service('other', { labels: KEEP })], STALE],
    ['that runs', [podAutoscaler('web-1', { scale: 1 })], 'block StillRunning'],
    ['whose namesake runs in another namespace', [podAutoscaler('other/web-1', { scale: 1 })], STALE],
    ['whose Configuration is behind', [web({ behind: true })], 'keep ConfigurationBehind'],
    [
      'whose Configuration has no status',
      [web({ status: { observedGeneration: undefined } })],
      'keep ConfigurationBehind',
    ],
    ['whose Configuration is gone', [old({ configuration: 'gone' })], 'keep NoConfiguration'],
    ['with no Configuration label', [old({ configuration: null })], 'keep NoConfiguration'],
  ])('%s', (_, objects, verdict) => {
    const subject = objects.some(({ kind }) => kind === 'Revision') ? [] : [old()];
    expect(judged([web(), ...subject, ...objects], { ...NO_MINIMUM, strategy })).toEqual({ 'web-1': verdict });
  });
});

test('a kept Revision has every guard that holds, not only the first', () => {
  const objects = [web({ latestReady: 'web-1' }), old({ routingState: 'active' }), route('r', { traffic: ['web-1'] })];
  expect(revisionVerdicts(objects).get('default/web-1')).toMatchObject({
    guards: ['LatestReady', 'LatestCreated', 'Routed', 'Routed', 'NotReserve'].map((reason) => ({ reason })),
  });
});

test.each([
  ['the later of two durations', { created: '40h', lastActive: '1h' }, NOW + millis('14h')],
  ['never, where a guard is not about time', { routingState: 'active' }, undefined],
  [
    'never, where a pin is beyond any date',
    { routingState: null, annotations: { 'serving.knative.dev/lastPinned': '1700000000000000' } },
    undefined,
  ],
])('a kept Revision becomes eligible at %s', (_, options, moment) => {
  const verdict = revisionVerdicts([web(), old(options)], NO_MINIMUM).get('default/web-1');
  expect(verdict?.decision === 'keep' && eligibleAt(verdict)).toBe(moment);
});

describe('a PodAutoscaler', () => {
  const protects = (options: PodAutoscalerOptions, policy = {}) =>
    judged([web(), old(), podAutoscaler('web-1', options)], { ...NO_MINIMUM, ...policy })['web-1'] !== STALE;
  const annotated = (values: Record<string, string>) =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [`autoscaling.knative.dev/${key}`, value]));

  test.each<[PodAutoscalerOptions, boolean]>([
    [{}, false],
    [{ reachability: '' }, false],
    [{ reachability: 'Reachable' }, true],
    [{ behind: true }, true],
    [{ active: 'True' }, true],
    [{ status: { desiredScale: 1 } }, true],
    [{ status: { actualScale: 1 } }, true],
    [{ scale: -1 }, false],
    [{ status: { desiredScale: undefined, actualScale: undefined } }, false],
    [{ annotations: annotated({ 'min-scale': '3' }) }, false],
    [{ class: 'hpa', active: 'True', scale: 2 }, false],
    [{ class: 'hpa', active: 'True', scale: 2, reachability: '' }, true],
    [{ class: 'hpa', reachability: 'Reachable' }, true],
    [{ active: 'Unknown', since: '14m59s' }, true],
    [{ active: 'Unknown', since: '15m' }, true],
    [{ active: 'Unknown', since: '15m1s' }, false],
    [{ active: 'Unknown', since: '1d', scale: 1 }, true],
    [{ active: null, created: '14m59s' }, true],
    [{ active: null, created: '15m' }, true],
    [{ active: null, created: '15m1s' }, false],
    [{ since: '4m59s' }, true],
    [{ since: '5m' }, false],
    [{ since: '5m1s' }, false],
    [{ status: { conditions: [{ type: 'Active', status: 'False' }] } }, true],
    [{ status: { conditions: [{ type: 'Active', status: 'False', lastTransitionTime: 'noon' }] } }, true],
  ])('with %j protects its Revision: %s', (options, expected) => {
    expect(protects(options)).toBe(expected);
  });

  test.each([
    'window',
    'scale-down-delay',
    'scaleDownDelay',
    'scale-to-zero-pod-retention-period',
    'scaleToZeroPodRetentionPeriod',
  ])('that is inactive protects for less than its %s', (key) => {
    const annotations = annotated({ [key]: '30m' });
    expect(['29m59s', '30m', '30m1s'].map((since) => protects({ since, annotations }))).toEqual([true, false, false]);
  });

  test.each<[string, Record<string, string>, string, boolean]>([
    ['the longest period counts', { window: '10m', scaleDownDelay: '40m' }, '39m', true],
    ['periods are not added', { window: '10m', scaleDownDelay: '40m' }, '41m', false],
    ['a short period leaves the five minutes', { window: '6s' }, '4m', true],
    ['the newer spelling wins', { 'scale-down-delay': '10m', scaleDownDelay: '1h' }, '20m', false],
    ['it wins even when unparsable', { 'scale-down-delay': 'soon', scaleDownDelay: '1h' }, '20m', false],
    ['days are no Go duration', { window: '1d' }, '20m', false],
  ])('is read as Knative reads it: %s', (_, values, since, expected) => {
    expect(protects({ since, annotations: annotated(values) })).toBe(expected);
  });

  test.each<[string, PodAutoscalerOptions, string]>([
    ['false', {}, STALE],
    [' False\n', {}, STALE],
    ['true', {}, 'block StillRunning'],
    ['never', {}, 'block StillRunning'],
    ['false', { scale: 2 }, 'block StillRunning'],
    ['false', { reachability: 'Reachable' }, 'block StillRunning'],
    ['false', { reachability: '' }, 'block StillRunning'],
    ['false', { behind: true }, 'block StillRunning'],
  ])('at one pod, where enable-scale-to-zero is %j, with %j: %s', (value, options, verdict) => {
    const objects = [web(), old(), podAutoscaler('web-1', { active: 'True', scale: 1, ...options })];
    expect(judged(objects, NO_MINIMUM, {}, { 'enable-scale-to-zero': value })).toEqual({ 'web-1': verdict });
  });

  test('protects nothing without keepRunning', () => {
    expect(protects({ reachability: 'Reachable', active: 'True', scale: 3 }, { keepRunning: false })).toBe(false);
  });
});

describe('a Revision that still runs', () => {
  const running = podAutoscaler('web-1', { active: 'True', scale: 2 });

  test.each<[string, Fixture[], object, string]>([
    ['a day after it was last active', [old({ lastActive: '24h' }), running], {}, 'keep Running'],
    ['a second later', [old({ lastActive: '24h1s' }), running], {}, 'block StillRunning'],
    ['within its retention', [old({ lastActive: '2d' }), running], { retainSinceLastActiveTime: '3d' }, 'keep Running'],
    ['within the minimum', [old(), running], { minNonActiveRevisions: 1 }, 'keep Running'],
    ['and is routed', [old(), running, route('r', { traffic: ['web-1'] })], {}, 'keep Routed'],
    ['and has no-gc', [noGc('true'), running], {}, 'keep NoGc'],
    ['but is winding down', [old(), podAutoscaler('web-1', { since: '1m' })], {}, 'keep Running'],
  ])('%s', (_, objects, policy, verdict) => {
    expect(judged([web(), ...objects], { ...NO_MINIMUM, ...policy })).toEqual({ 'web-1': verdict });
  });

  test.each([
    ['a day after it was last active', {}, '8d'],
    ['the end of a longer retention', { retainSinceLastActiveTime: '7d' }, '2d'],
    ['a day, where the maximum cuts that short', { retainSinceLastActiveTime: '90d', maxNonActiveRevisions: 0 }, '8d'],
  ])('is blocked since %s, with a next step', (_, policy, age) => {
    const verdicts = revisionVerdicts([web(), old({ lastActive: '9d' }), running], { ...NO_MINIMUM, ...policy });
    expect(verdicts.get('default/web-1')).toMatchObject({
      since: NOW - millis(age),
      hint: expect.stringMatching(/describe podautoscaler web-1.*no-gc/),
    });
  });
});
