import { expect, test } from 'vitest';
import { expired, judge, written } from '../plan/verdicts.ts';
import { configMap, cronJob, deployment, job, millis, namespace } from '../support/fixtures/index.ts';
import { NOW, stopClock } from './judge.ts';

stopClock();

const expiry = { resources: ['configmaps'], marks: ['kubesweep', 'janitor', 'kyverno'] };
const after = (age) => NOW + millis(age);
const at = (time) => Date.parse(time);
const marked = (options, own = {}) => judge([configMap('c', {}, options)], { expiry: { ...expiry, ...own } });
const KYVERNO = 'cleanup.kyverno.io/ttl';

// Each was created 30 days and written 10 days before noon on 1 June 2025.
test.each([
  ['labels', 'kubesweep/ttl', '11d', after('1d')],
  ['annotations', 'kubesweep/ttl', ' 1w4d12h\n', after('36h')],
  ['annotations', 'kubesweep/expires', '2025-06-01', at('2025-06-02T00:00:00Z')],
  ['annotations', 'kubesweep/expires', '2025-06-02T12:00:00+02:00', at('2025-06-02T10:00:00Z')],
  ['annotations', 'kubesweep/expires', '2025-06-02 12:00:00z', at('2025-06-02T12:00:00Z')],
  ['annotations', 'janitor/ttl', '5w', after('5d')],
  ['annotations', 'janitor/expires', '2025-06-02', at('2025-06-02T00:00:00Z')],
  ['annotations', 'janitor/expires', '2025-06-02T08:30', at('2025-06-02T08:30:00Z')],
  ['annotations', 'janitor/expires', '2025-06-02T08:30:15Z', at('2025-06-02T08:30:15Z')],
  ['labels', KYVERNO, '721h30m', after('90m')],
  ['labels', KYVERNO, '31Days', after('1d')],
  ['labels', KYVERNO, '43201M', after('1m')],
  ['labels', KYVERNO, '2025-06-02T083015Z', at('2025-06-02T08:30:15Z')],
  ['labels', KYVERNO, '2025-06-02', at('2025-06-02T00:00:00Z')],
])('in %s, %s=%j runs out when its tool says', async (where, key, value, time) => {
  const { verdicts, goesIn } = await marked({ ...written('10d'), [where]: { [key]: value } });
  expect([verdicts.c, NOW + goesIn('c')]).toEqual(['keep NotExpired', time]);
});

test.each([
  ['labels', 'kubesweep/ttl', '9d', 'delete Expired'],
  ['annotations', 'kubesweep/expires', '2025-05-31', 'delete Expired'],
  ['annotations', 'janitor/expires', '2025-06-01', 'delete Expired'],
  ['annotations', 'janitor/ttl', '29d', 'delete Expired'],
  ['annotations', 'janitor/ttl', '0s', 'keep NotExpired'],
  ['annotations', 'janitor/ttl', 'Forever', 'keep NotExpired'],
  ['labels', KYVERNO, '0', 'delete Expired'],
  ['labels', 'janitor/ttl', '1d', 'keep NoExpiryMark'],
  ['annotations', KYVERNO, '1d', 'keep NoExpiryMark'],
  ...[
    ['labels', 'kubesweep/ttl', '7'],
    ['labels', 'kubesweep/ttl', ''],
    ['labels', 'kubesweep/ttl', '1M'],
    ['annotations', 'kubesweep/ttl', '-1h'],
    ['annotations', 'kubesweep/expires', '2025-02-30'],
    ['annotations', 'kubesweep/expires', '01/02/2025'],
    ['annotations', 'kubesweep/expires', '2025-01-01T12:00:00'],
    ['annotations', 'kubesweep/expires', '0001-01-01T00:00:00Z'],
    ['annotations', 'kubesweep/expires', '1970-01-01'],
    ['annotations', 'janitor/expires', '1970-01-01T00:00:00Z'],
    ['labels', 'kubesweep/expires', '2025-01-01'],
    ['annotations', 'janitor/ttl', '1h30m'],
    ['annotations', 'janitor/expires', '2025-01-01T12:00:00+02:00'],
    ['labels', KYVERNO, '1month'],
  ].map((mark) => [...mark, 'keep InvalidMark']),
])('in %s, %s=%j gives %s', async (where, key, value, verdict) => {
  const { verdicts, warnings } = await marked({ ...written('10d'), [where]: { [key]: value } });
  expect(verdicts.c).toBe(verdict);
  expect(warnings.some(({ hint }) => hint.includes(key))).toBe(verdict.endsWith('InvalidMark'));
});

test.each([
  [{ 'janitor/ttl': 'forever', 'janitor/expires': '2025-01-01' }, 'delete Expired'],
  [{ 'kubesweep/ttl': '1d', 'kubesweep/expires': '2026-01-01' }, 'keep NotExpired'],
  [{ 'kubesweep/ttl': '99d', 'janitor/ttl': '1d' }, 'delete Expired'],
  [{ 'kubesweep/ttl': '1d', 'janitor/ttl': 'soon' }, 'keep InvalidMark'],
])('%j together give %s', async (annotations, verdict) => {
  expect((await marked({ ...written(), annotations })).verdicts.c).toBe(verdict);
});

test.each([
  [{ 'kubesweep/ttl': '1d' }, {}, 'keep Controlled'],
  [{ 'kubesweep/ttl': '1d' }, { 'janitor/ttl': '99d' }, 'keep NotExpired'],
  [{ 'kubesweep/ttl': '99d' }, { 'kubesweep/expires': '2025-01-01' }, 'keep NotExpired'],
  [{ 'kubesweep/ttl': '1d' }, { 'kubesweep/expires': '2025-01-01' }, 'delete Expired'],
])("a controller's copy of %j beside %j gives %s", async (labels, annotations, verdict) => {
  const writes = [{ manager: 'kube-controller-manager', at: '30d', fields: ['metadata.labels.kubesweep/ttl'] }];
  expect((await marked({ writes, labels, annotations })).verdicts.c).toBe(verdict);
});

test("other tools' marks count only when the policy says so", async () => {
  const options = { ...written(), annotations: { 'janitor/ttl': '1d' }, labels: { [KYVERNO]: '1d' } };
  expect((await marked(options, { marks: undefined })).verdicts.c).toBe('keep NoExpiryMark');
});

const MARK = 'metadata.annotations.kubesweep/expires';
const write = (time, field, subresource?) => ({ manager: field, at: time, fields: [field], subresource });

test.each([
  ['the mark is new', [write('9d', 'data'), write('59m', MARK)], 'keep RecentlyMarked'],
  ['the mark is new, through the status', [write('9d', 'data'), write('59m', MARK, 'status')], 'keep RecentlyMarked'],
  ['one of two owners of the mark is new', [write('9d', MARK), write('1m', MARK)], 'keep RecentlyMarked'],
  ['only something else is new', [write('61m', MARK), write('1m', 'data')], 'delete Expired'],
  [
    'no entry owns the mark, and one is new',
    [write('9d', 'data'), write('1m', 'status', 'status')],
    'keep RecentlyMarked',
  ],
  ['nothing is recorded', undefined, 'keep WriteTimeUnknown'],
])('grace, where %s', async (_, writes, verdict) => {
  expect((await marked({ annotations: { 'kubesweep/expires': '2020-01-01' }, writes })).verdicts.c).toBe(verdict);
});

test('a mark on what has a controller may be a copy', async () => {
  expect((await marked(expired({ controller: deployment('web') }))).verdicts.c).toBe('keep Controlled');
});

test("a Namespace's ttl is renewed by a deploy, and not by what controllers write", async () => {
  const nightly = cronJob('cron/nightly', written());
  const objects = [
    [namespace('idle', expired()), deployment('idle/web', written('2d'))],
    [namespace('redeployed', expired()), deployment('redeployed/web', written('20h'))],
    [namespace('cron', expired()), nightly, job('cron/run', { controller: nightly, created: '1h', ...written('1h') })],
    [namespace('untimed', expired()), deployment('untimed/web')],
    [
      namespace('dated', { ...written(), annotations: { 'kubesweep/expires': '2025-01-01' } }),
      deployment('dated/web', written('1m')),
    ],
  ];
  const { verdicts, goesIn } = await judge(objects, { expiry: { resources: ['namespaces'] } });
  expect(verdicts).toEqual({
    idle: 'delete Expired',
    redeployed: 'keep NotExpired',
    cron: 'delete Expired',
    untimed: 'keep WriteTimeUnknown',
    dated: 'delete Expired',
  });
  expect(goesIn('redeployed')).toBe(millis('4h'));
});
