import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { eligibleAt } from '../../lib/collectors/verdict.ts';
import { configuration, millis, revision, service } from '../support/fixtures/index.ts';
import { deleted, judged, NOW, revisionVerdicts, stopClock } from './judge.ts';

stopClock();

const MIN = 'kubesweep/min-non-active-revisions';
const CREATE = 'kubesweep/retain-since-create-time';
const ACTIVE = 'kubesweep/retain-since-last-active-time';
type Annotations = Record<string, string>;

const member = (name: string, created: string, active: string) =>
  revision(name, { created, lastActive: active, lastPinned: active });
const members = () => [
  member('web-1', '40d', '30d'),
  member('web-2', '30d', '20d'),
  member('web-3', '20d', '10d'),
  member('web-4', '10d', '5d'),
];
const owners = (onService: Annotations, onConfiguration: Annotations = {}) => [
  service('web', { annotations: onService }),
  configuration('web', { latestReady: 'web-9', service: 'web', annotations: onConfiguration }),
];

describe.each(['routingState', 'lastPinned'])('under %s', (strategy) => {
  const keeping = (min: number, rest: object = {}) => ({
    strategy,
    minNonActiveRevisions: min,
    lastPinned: { minimumGenerations: min },
    ...rest,
  });

  test.each<[Annotations, Annotations, string[]]>([
    [{}, {}, ['web-1', 'web-2', 'web-3']],
    [{ [MIN]: '3' }, {}, ['web-1']],
    [{}, { [MIN]: ' 3\n' }, ['web-1']],
    [{ [MIN]: '2' }, { [MIN]: '3' }, ['web-1']],
    [{ [MIN]: '3' }, { [MIN]: '2' }, ['web-1']],
    [{ [CREATE]: '30d' }, {}, ['web-1', 'web-2']],
    [{ [ACTIVE]: '720h' }, {}, ['web-1']],
    [{ [MIN]: '0', [CREATE]: '0', [ACTIVE]: '1s' }, {}, ['web-1', 'web-2', 'web-3']],
  ])('%j on the Service and %j on the Configuration free %j', (onService, onConfiguration, names) => {
    expect(deleted([...owners(onService, onConfiguration), ...members()], keeping(1))).toEqual(names);
  });

  test.each([{ [MIN]: '50' }, { [CREATE]: '52w' }, { [ACTIVE]: '52w' }])('%j stops at the maximum', (annotations) => {
    const policy = keeping(1, { maxNonActiveRevisions: 2 });
    expect(deleted([...owners(annotations), ...members()], policy)).toEqual(['web-1', 'web-2']);
  });

  test.each([
    [MIN, 'ten'],
    [MIN, ''],
    [MIN, '-1'],
    [MIN, '2.5'],
    [CREATE, '30'],
    [ACTIVE, '-1h'],
    [ACTIVE, 'disabled'],
  ])('%s: "%s" keeps all of that service, and of no other', (key, value) => {
    const objects = [...owners({ [key]: value }), member('web-1', '9d', '9d')];
    const other = [configuration('api'), member('api-1', '9d', '9d')];
    expect(judged([...objects, ...other], keeping(0, { maxNonActiveRevisions: 0 }))).toEqual({
      'web-1': 'keep UnreadableRetention',
      'api-1': 'delete StaleRevision',
    });
  });

  test('a Revision that an annotation keeps tells when it will go', () => {
    const verdict = revisionVerdicts([...owners({ [ACTIVE]: '35d' }), ...members()], keeping(0)).get('default/web-1')!;
    expect(eligibleAt(verdict)).toBe(NOW + millis('5d'));
  });

  test('no annotations take a Revision that the policy keeps, or keep one past the maximum', () => {
    const age = fc.constantFrom('1h', '3d', '9d', '30d');
    const span = fc.constantFrom('2d', '5d', 'disabled');
    const anyAnnotations = fc.record(
      { [MIN]: fc.nat(8).map(String), [CREATE]: age, [ACTIVE]: age },
      { requiredKeys: [] },
    );
    const anyAges = fc.array(fc.tuple(age, age), { minLength: 1, maxLength: 8 });
    fc.assert(
      fc.property(anyAges, anyAnnotations, fc.nat(3), span, span, (ages, annotations, min, create, active) => {
        const revisions = ages.map((each, at) => member(`web-${at}`, ...each));
        const policy = keeping(min, {
          maxNonActiveRevisions: 4,
          retainSinceCreateTime: create,
          retainSinceLastActiveTime: active,
        });
        const without = deleted([...owners({}), ...revisions], policy);
        const gone = deleted([...owners(annotations), ...revisions], policy);
        expect(without).toEqual(expect.arrayContaining(gone));
        expect(ages.length - gone.length).toBeLessThanOrEqual(Math.max(4, ages.length - without.length));
      }),
      { seed: 20_250_601, numRuns: 200 },
    );
  });
});
