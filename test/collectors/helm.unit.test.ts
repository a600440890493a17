import { expect, test } from 'vitest';
import { policy, problemsOf } from '../config/read.ts';
import { judge } from '../plan/verdicts.ts';
import { helmHistory, helmRecord, KEEP, millis, runningPod, secret } from '../support/fixtures/index.ts';
import { stopClock } from './judge.ts';

stopClock();

const POLICY = { helm: { after: '7d', keep: 2 } };
const [S, D, F] = ['superseded', 'deployed', 'failed'];

/** The reason for each record, by revision. */
async function reasons(objects, helm = {}) {
  const { verdicts } = await judge(objects, { helm: { ...POLICY.helm, ...helm } });
  return objects
    .flat()
    .flatMap(({ kind, metadata }) => (kind === 'Secret' ? verdicts[metadata.name].split(' ')[1] : []));
}

test.each([
  ['a plain history', [S, S, S, D], ['OldRecord', 'OldRecord', 'RollbackTarget', 'DeployedRecord']],
  [
    'failed upgrades after the deployed one',
    [S, S, F, D, F, F, F],
    ['OldRecord', 'RollbackTarget', 'OldRecord', 'DeployedRecord', 'OldRecord', 'AmongNewest', 'AmongNewest'],
  ],
  ['two deployed ones', [D, S, S, D], ['DeployedRecord', 'OldRecord', 'RollbackTarget', 'DeployedRecord']],
  ['none deployed', [S, S, F, F, F], ['OldRecord', 'RollbackTarget', 'OldRecord', 'AmongNewest', 'AmongNewest']],
  ['an uninstalled release', [S, S, S, 'uninstalled'], ['OldRecord', 'OldRecord', 'RollbackTarget', 'AmongNewest']],
  [
    'an upgrade that was interrupted, and since overtaken',
    [S, 'pending-upgrade', S, D],
    ['OldRecord', 'ReleaseBusy', 'RollbackTarget', 'DeployedRecord'],
  ],
])('%s', async (_, statuses, expected) => {
  expect(await reasons(helmHistory('shop/web', statuses))).toEqual(expected);
});

test.each(['pending-install', 'pending-upgrade', 'pending-rollback', 'uninstalling', 'unknown', 'not-yet-invented'])(
  'a release that is %s loses nothing',
  async (status) => {
    const busy = 'ReleaseBusy';
    expect(await reasons(helmHistory('shop/web', [S, S, D, status, F]))).toEqual([
      busy,
      busy,
      'DeployedRecord',
      busy,
      busy,
    ]);
  },
);

test('the order is by number, however the records are listed, and each release and namespace is by itself', async () => {
  const records = [...helmHistory('shop/web', 12), ...helmHistory('shop/web.v1', 3), ...helmHistory('blog/api', 3)];
  const { verdicts } = await judge(records.toReversed(), { helm: { after: '7d' } });
  expect(
    Object.keys(verdicts)
      .filter((name) => verdicts[name].startsWith('delete'))
      .toSorted(),
  ).toEqual(['sh.helm.release.v1.web.v1', 'sh.helm.release.v1.web.v2']);
});

test('the wait counts from the next revision, or from the one after where that is gone', async () => {
  const ages = { 1: '99d', 2: '98d', 4: '3d', 5: '2d', 6: '1d' };
  const records = Object.entries(ages).map(([n, created]) =>
    helmRecord('web', Number(n), n === '6' ? D : S, { created }),
  );
  expect((await reasons(records)).slice(0, 3)).toEqual(['OldRecord', 'RecentlyReplaced', 'RecentlyReplaced']);
  expect((await judge(records, POLICY)).goesIn('sh.helm.release.v1.web.v2')).toBe(millis('4d'));
});

test('a Secret that only looks like a record stays, and does not count among the newest', async () => {
  const labels = { owner: 'helm', name: 'web', status: S };
  const objects = [
    secret('password', {}),
    secret('backup-of-web', {}, { labels: { ...labels, version: '9' } }),
    secret('sh.helm.release.v1.web.vx', {}, { labels: { ...labels, version: 'x' } }),
    helmHistory('web', [F, F, F]),
  ];
  expect(await reasons(objects)).toEqual([
    ...Array(3).fill('NotHelmRecord'),
    'OldRecord',
    'AmongNewest',
    'AmongNewest',
  ]);
});

test('the protections hold', async () => {
  const objects = [
    helmRecord('web', 1, S, { labels: KEEP }),
    helmHistory('web', 5).slice(1),
    runningPod('reader', { spec: { imagePullSecrets: [{ name: 'sh.helm.release.v1.web.v2' }] } }),
  ];
  expect((await reasons(objects)).slice(0, 3)).toEqual(['KeepMark', 'InUse', 'OldRecord']);
});

test('it is off by default, and keeps at least two', async () => {
  expect((await judge(helmHistory('web', 20), {})).verdicts).toEqual({});
  expect(problemsOf(() => policy('helm: {keep: 1}'))).toEqual([expect.stringContaining('a whole number of 2 or more')]);
});
