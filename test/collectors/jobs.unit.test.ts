import { expect, test } from 'vitest';
import { judge } from '../plan/verdicts.ts';
import { ago, cronJob, job, KEEP, millis } from '../support/fixtures/index.ts';
import { stopClock } from './judge.ts';

stopClock();

const jobs = { completeAfter: '1h', failedAfter: '1d' };
const done = { outcome: 'Complete' } as const;
const onlyCondition = (type, status = 'True') => ({
  status: { conditions: [{ type, status, lastTransitionTime: ago('9d') }] },
});
const ownedBy = (kind, controller) => ({
  metadata: { ownerReferences: [{ apiVersion: 'x/v1', kind, name: 'o', uid: 'u', controller }] },
});

test.each([
  ['complete for long enough', { ...done, ended: '61m' }, 'delete JobComplete'],
  ['complete for exactly the wait', { ...done, ended: '1h' }, 'keep RecentlyFinished'],
  ['failed, within the longer wait', { outcome: 'Failed', ended: '23h' }, 'keep RecentlyFinished'],
  ['failed for long enough', { outcome: 'Failed', ended: '25h' }, 'delete JobFailed'],
  ['never started', {}, 'keep NotFinished'],
  ['about to fail', onlyCondition('FailureTarget'), 'keep NotFinished'],
  ['about to complete', onlyCondition('SuccessCriteriaMet'), 'keep NotFinished'],
  ['with Complete false', onlyCondition('Complete', 'False'), 'keep NotFinished'],
  ['with an active pod', { ...done, status: { active: 1 } }, 'keep NotFinished'],
  [
    'with no time on its condition',
    { status: { conditions: [{ type: 'Complete', status: 'True' }] } },
    'keep Unreadable',
  ],
  ['with a native ttl of 0', { ...done, spec: { ttlSecondsAfterFinished: 0 } }, 'keep NativeTtl'],
  ["an operator's", { ...done, ...ownedBy('Backup', true) }, 'keep OwnerNotListed'],
  ['with an owner that is no controller', { ...done, ...ownedBy('Backup', false) }, 'keep OwnerNotListed'],
  ['marked', { ...done, labels: KEEP }, 'keep KeepMark'],
  ['being deleted', { ...done, deleted: '1h' }, 'keep BeingDeleted'],
  ['with a finalizer', { ...done, finalizers: ['example.com/x'] }, 'block Finalizers'],
  ['applied by kustomize', { ...done, labels: { 'app.kubernetes.io/managed-by': 'kustomize' } }, 'delete JobComplete'],
])('a Job that is %s', async (_, options, verdict) => {
  expect((await judge([job('j', options)], { jobs })).verdicts).toEqual({ j: verdict });
});

test('each outcome has its own wait, and a Job that waits says until when', async () => {
  const objects = [job('complete', { ...done, ended: '20m' }), job('failed', { outcome: 'Failed', ended: '20d' })];
  const { verdicts, goesIn } = await judge(objects, { jobs: { completeAfter: '1h' } });
  expect(verdicts).toEqual({ complete: 'keep RecentlyFinished', failed: 'keep Disabled' });
  expect(goesIn('complete')).toBe(millis('40m'));
});

test.each([
  ['argocd.argoproj.io/tracking-id', 'x'],
  ['app.kubernetes.io/instance', 'shop'],
  ['kustomize.toolkit.fluxcd.io/name', 'x'],
  ['meta.helm.sh/release-name', 'x'],
  ['helm.sh/hook', 'pre-upgrade'],
  ['app.kubernetes.io/managed-by', 'Helm'],
])('%s keeps a Job until deleteManaged', async (key, value) => {
  const objects = ['labels', 'annotations'].map((where) => job(where, { ...done, [where]: { [key]: value } }));
  expect((await judge(objects, { jobs })).verdicts).toEqual({ labels: 'keep Managed', annotations: 'keep Managed' });
  expect((await judge(objects, { jobs: { ...jobs, deleteManaged: true } })).verdicts).toEqual({
    labels: 'delete JobComplete',
    annotations: 'delete JobComplete',
  });
});

test("a CronJob's newest Job stays, and its newest scheduled one", async () => {
  const [nightly, busy, byHand, marked] = [
    cronJob('nightly'),
    cronJob('busy'),
    cronJob('by-hand'),
    cronJob('marked', { labels: KEEP }),
  ];
  const run = (controller, created, options: object = done) =>
    job(`${controller.metadata.name}-${created}`, { controller, created, ...options });
  const objects = [
    [nightly, run(nightly, '3d'), run(nightly, '2d'), run(nightly, '1d', { ...done, deleted: '1m' })],
    [busy, run(busy, '3d'), run(busy, '1m', {})],
    [
      byHand,
      run(byHand, '3d'),
      run(byHand, '2d'),
      run(byHand, '1d', { ...done, annotations: { 'cronjob.kubernetes.io/instantiate': 'manual' } }),
    ],
    [marked, run(marked, '3d'), run(marked, '1m', {})],
    job('bare', done),
  ];
  expect((await judge(objects, { jobs: { ...jobs, ownerKinds: ['CronJob'] } })).verdicts).toEqual({
    'nightly-3d': 'delete JobComplete',
    'nightly-2d': 'keep NewestOfCronJob',
    'nightly-1d': 'keep BeingDeleted',
    'busy-3d': 'delete JobComplete',
    'busy-1m': 'keep NewestOfCronJob',
    'by-hand-3d': 'delete JobComplete',
    'by-hand-2d': 'keep NewestOfCronJob',
    'by-hand-1d': 'keep NewestOfCronJob',
    'marked-3d': 'keep KeepMark',
    'marked-1m': 'keep NewestOfCronJob',
    bare: 'keep OwnerNotListed',
  });
});

test("a copy in another namespace, with the same owner reference, does not take the place of a CronJob's newest Job", async () => {
  const controller = cronJob('a/nightly');
  const objects = [
    controller,
    job('a/real', { controller, ...done, created: '2d' }),
    job('b/copy', { controller, created: '1m' }),
  ];
  expect((await judge(objects, { jobs: { ...jobs, ownerKinds: ['CronJob'] } })).verdicts.real).toBe(
    'keep NewestOfCronJob',
  );
});
