import { expect, test } from 'vitest';
import { judge, rolledOut, written } from '../plan/verdicts.ts';
import { deployment, KEEP, replicaSet, stuckPod } from '../support/fixtures/index.ts';
import { stopClock } from './judge.ts';

stopClock();

const policy = { replicaSets: { after: '7d', keep: 1 } };
const REVISION = 'deployment.kubernetes.io/revision';

test('the current one and the newest old ones stay, in the order of their numbers', async () => {
  const { verdicts } = await judge(rolledOut('web', 11), { replicaSets: { after: '7d' } });
  expect(verdicts).toEqual({
    ...Object.fromEntries([1, 2, 3, 4, 5, 6, 7].map((n) => [`web-${n}`, 'delete OldReplicaSet'])),
    'web-8': 'keep RolloutHistory',
    'web-9': 'keep RolloutHistory',
    'web-10': 'keep RolloutHistory',
    'web-11': 'keep CurrentReplicaSet',
  });
});

test('after a rollback the current one is the oldest, and may have no replicas', async () => {
  const objects = rolledOut(
    'web',
    3,
    {},
    { 1: { created: '20d', ...written('9d') }, 3: { created: '90d', replicas: 0 } },
  );
  expect((await judge(objects, policy)).verdicts).toEqual({
    'web-1': 'delete OldReplicaSet',
    'web-2': 'keep RolloutHistory',
    'web-3': 'keep CurrentReplicaSet',
  });
});

const statusWrite = { manager: 'controller', at: '1m', fields: ['status'], subresource: 'status' };

test.each([
  ['was scaled down lately', { 1: written('6d') }, 'keep RecentlyWritten'],
  ['only had its status written lately', { 1: { writes: [...written().writes, statusWrite] } }, 'delete OldReplicaSet'],
  ['has no managedFields', { 1: { writes: undefined } }, 'keep WriteTimeUnknown'],
  ['wants a pod', { 1: { spec: { replicas: 1 } } }, 'keep HasPods'],
  ['counts a pod', { 1: { status: { replicas: 1 } } }, 'keep HasPods'],
  ['was changed unseen by its controller', { 1: { metadata: { generation: 2 } } }, 'keep HasPods'],
  ['has no usable revision', { 1: { annotations: { [REVISION]: 'one' } } }, 'keep Unreadable'],
  ['is next in line, since the previous one is being deleted', { 2: { deleted: '1m' } }, 'keep RolloutHistory'],
])('an old one that %s', async (_, own, verdict) => {
  expect((await judge(rolledOut('web', 3, {}, own), policy)).verdicts['web-1']).toBe(verdict);
});

test.each([
  ['is paused', { spec: { paused: true } }, 'keep DeploymentUnsettled'],
  ['has a generation that was not observed', { metadata: { generation: 2 } }, 'keep DeploymentUnsettled'],
  ['is being deleted', { deleted: '1m' }, 'keep DeploymentUnsettled'],
  ['is ahead of its ReplicaSets', { annotations: { [REVISION]: '4' } }, 'keep DeploymentUnsettled'],
  ['is behind its ReplicaSets', { annotations: { [REVISION]: '2' } }, 'keep DeploymentUnsettled'],
  ['is marked', { labels: KEEP }, 'keep KeepMark'],
])('an old one whose Deployment %s', async (_, options, verdict) => {
  expect((await judge(rolledOut('web', 3, options), policy)).verdicts['web-1']).toBe(verdict);
});

test('a terminating pod, which the status leaves out, keeps its ReplicaSet', async () => {
  const objects = rolledOut('web', 4);
  const { verdicts } = await judge([objects, stuckPod('p', { controller: objects[1] })], policy);
  expect(verdicts).toMatchObject({ 'web-1': 'keep HasPods', 'web-2': 'delete OldReplicaSet' });
});

test('one stays that has no Deployment, or whose Deployment was made anew or is of another group', async () => {
  const [, ...orphans] = rolledOut('web', 1);
  const [lookalike] = rolledOut('other', 3);
  const foreign = replicaSet('foreign', { replicas: 0, controller: { ...lookalike, apiVersion: 'example.com/v1' } });
  const objects = [deployment('web'), lookalike, orphans, foreign, replicaSet('bare', { replicas: 0 })];
  expect((await judge(objects, policy)).verdicts).toEqual({
    'web-1': 'keep NoDeployment',
    foreign: 'keep NoDeployment',
    bare: 'keep NoDeployment',
  });
});

test('a dump without managedFields gives one warning that names the flag', async () => {
  const { warnings } = await judge(
    rolledOut('web', 4, {}, { 1: { writes: undefined }, 2: { writes: undefined } }),
    policy,
  );
  expect(warnings).toEqual([
    {
      message: expect.stringContaining('2 objects, such as ReplicaSet default/web-1'),
      hint: expect.stringContaining('--show-managed-fields'),
    },
  ]);
});

test('a copy in another namespace, with the same owner reference, is no part of the history', async () => {
  const [controller, first, , current] = rolledOut('a/web', 3);
  const copy = replicaSet('b/copy', { controller, revision: 2, replicas: 0, ...written() });
  expect((await judge([controller, first, current, copy], policy)).verdicts).toMatchObject({
    'web-1': 'keep RolloutHistory',
    copy: 'keep NoDeployment',
  });
});
