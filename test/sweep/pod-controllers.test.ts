import { expect, test } from 'vitest';
import {
  deployment,
  failingPod,
  idOf,
  KEEP,
  node,
  podDisruptionBudget,
  replicaSet,
  runningPod,
  statefulSet,
  stuckPod,
  waitFor,
} from '../support/index.ts';
import { useControllers } from '../support/vitest/use.ts';
import { sweep } from './run.ts';

const { plane, startControllers } = await useControllers([
  'deployment',
  'replicaset',
  'statefulset',
  'disruption',
  'garbage-collector',
  'persistentvolumeclaim-protection',
]);
const { kubelet } = plane;
const apply = (policy?: object) => sweep('apply', plane.kubeconfig(), policy);

test('a disruption budget holds: its refusal is blocked, is not retried, and leaves the cap to others', async () => {
  const crashing = (id: string, options: object) =>
    failingPod(id, { trouble: 'CrashLoopBackOff', since: '9d', ...options });
  const [web, api] = [replicaSet('shop/web', { replicas: 2 }), replicaSet('shop/api', { replicas: 2 })];
  const budgets = [
    podDisruptionBudget('shop/web', { minAvailable: 2 }),
    podDisruptionBudget('shop/api', { minAvailable: 1 }),
    ...['a', 'b'].map((name) => podDisruptionBudget(`shop/${name}`, { selector: { app: 'twice' } })),
  ];
  await plane.seed([
    budgets,
    [web, runningPod('shop/web-ready', { controller: web }), crashing('shop/web-needed', { controller: web })],
    [
      api,
      runningPod('shop/api-ready', { controller: api }),
      crashing('shop/api-spare', { controller: api, since: '2h' }),
    ],
    crashing('shop/twice', { labels: { app: 'twice' } }),
  ]);
  await startControllers();
  await waitFor('the budgets to count their pods', async () => {
    const counted = (await plane.list('PodDisruptionBudget')).filter(({ status }) => status?.currentHealthy === 1);
    return counted.length === 2;
  });

  const report = await apply({ pods: { failing: { after: '1h', ownerKinds: ['*'] } }, limits: { maxChanges: 1 } });

  const blocked = { outcome: 'blocked', hint: expect.stringContaining('poddisruptionbudgets') };
  expect(Object.fromEntries(report.actions.map((action) => [action.name, action]))).toMatchObject({
    'web-needed': { ...blocked, detail: expect.stringContaining('disruption budget') },
    twice: { ...blocked, detail: expect.stringContaining('more than one') },
    'api-spare': { outcome: 'applied' },
  });
  expect([report.status, report.actions.filter(({ unconfirmed }) => unconfirmed)]).toEqual(['ok', []]);
  const asked = (await plane.audit.writes()).flatMap(({ objectRef }) =>
    objectRef?.resource === 'pods' ? `${objectRef.subresource} ${objectRef.name}` : [],
  );
  expect(asked.toSorted()).toEqual(['eviction api-spare', 'eviction twice', 'eviction web-needed']);
  expect((await plane.list('Pod')).filter(({ metadata }) => metadata.deletionTimestamp).map(idOf)).toEqual([
    'shop/api-spare',
  ]);
});

test('under Recreate the new version waits for a stuck pod until its node is dead', async () => {
  const web = deployment('shop/web', { spec: { strategy: { type: 'Recreate' } } });
  const old = replicaSet('shop/web-1', { controller: web, replicas: 0 });
  await plane.seed([node('node-1'), web, old, stuckPod('shop/web-1-a', { controller: old })]);
  await plane.patch('Deployment', 'shop/web', { spec: { template: { metadata: { annotations: { version: '2' } } } } });
  await startControllers();

  expect((await apply()).outcomes).toEqual({ 'shop/web-1-a': 'blocked MayStillRun' });
  expect(await plane.names('Pod')).toEqual(['shop/web-1-a']);

  await plane.delete('Node', 'node-1');
  expect((await apply()).outcomes).toEqual({ 'shop/web-1-a': 'applied StuckTerminating' });
  const [fresh] = await kubelet.pending('shop', 1);
  expect((await plane.get('Pod', fresh!)).metadata.annotations).toEqual({ version: '2' });
});

test('a mark on a Deployment keeps the evicted pod that its controllers made', async () => {
  await plane.seed([deployment('shop/marked', { labels: KEEP }), deployment('shop/plain')]);
  await startControllers();
  const [marked, plain] = (await kubelet.pending('shop', 2)).toSorted();
  await Promise.all([kubelet.evict(marked!), kubelet.evict(plain!)]);

  const { actions } = await apply();

  expect(actions).toMatchObject([{ outcome: 'applied', workload: 'Deployment/plain', cause: 'Evicted: memory' }]);
  expect((await plane.list('Pod')).filter(({ status }) => status?.phase === 'Failed').map(idOf)).toEqual([marked]);
});

test('under whenScaled: Delete an evicted pod stays, so that a scale-down deletes its claim', async () => {
  const retention = { whenScaled: 'Delete', whenDeleted: 'Retain' };
  await plane.seed([
    statefulSet('shop/db', {
      replicas: 2,
      claims: ['data'],
      spec: { persistentVolumeClaimRetentionPolicy: retention },
    }),
  ]);
  await startControllers();
  for (const id of ['shop/db-0', 'shop/db-1']) {
    await kubelet.pending('shop', 1);
    await kubelet.run(id);
  }
  // While an earlier pod is not Ready, the controller does not replace a later one.
  await kubelet.run('shop/db-0', { ready: false });
  await waitFor(
    'the controller to see it',
    async () => (await plane.get('StatefulSet', 'shop/db')).status?.readyReplicas === 1,
  );
  await kubelet.evict('shop/db-1');

  expect(await apply()).toMatchObject({ actions: [], kept: { LeftToStatefulSet: 1 } });

  await plane.patch('StatefulSet', 'shop/db', { spec: { replicas: 1 } });
  await kubelet.run('shop/db-0');
  await expect.poll(() => plane.names('PersistentVolumeClaim'), { timeout: 60_000 }).toEqual(['shop/data-db-0']);
});
