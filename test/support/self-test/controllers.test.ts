import { expect, test } from 'vitest';
import * as make from '../fixtures/index.ts';
import { idOf, waitFor, type Kind } from '../index.ts';
import { useControllers } from '../vitest/use.ts';

const { plane, startControllers } = await useControllers(['deployment', 'replicaset', 'garbage-collector']);
const { kubelet } = plane;

test('every workload fixture is served as it was built, passes validation, and goes on reset', async () => {
  const web = make.deployment('shop/web', { writes: [{ manager: 'helm', at: '9d', fields: ['spec.replicas'] }] });
  const nightly = make.cronJob('shop/nightly');
  const claim = make.persistentVolumeClaim('shop/data', { volume: 'disk' });
  const objects = [
    web,
    make.replicaSet('shop/web-1', { controller: web }),
    make.statefulSet('shop/db', { claims: ['data'] }),
    make.daemonSet('shop/agent'),
    nightly,
    make.job('shop/nightly-1', { controller: nightly, outcome: 'Complete' }),
    make.job('shop/import', { outcome: 'Failed' }),
    make.podDisruptionBudget('shop/web'),
    claim,
    make.persistentVolume('disk', { claim }),
    make.secret('shop/login', { password: 'hunter2' }),
    make.event(web, 'Scaled'),
  ];
  await plane.seed(objects);

  for (const object of objects) {
    expect(await plane.get(object.kind as Kind, idOf(object))).toMatchObject(object);
    // Seeding goes around validation; an update does not.
    await plane.patch(object.kind as Kind, idOf(object), { metadata: { labels: { touched: 'yes' } } });
  }

  await plane.reset();
  for (const { kind } of objects)
    expect(await plane.names(kind as Kind, kind === 'Event' ? 'shop' : undefined)).toEqual([]);
});

test('the real controllers take seeded fixtures as their own, and follow what the kubelet reports', async () => {
  const web = make.deployment('shop/web', { replicas: 2 });
  const current = make.replicaSet('shop/web-1', { controller: web, replicas: 2, ready: 1 });
  await plane.seed([web, current, make.runningPod('shop/web-1-a', { controller: current })]);
  await kubelet.addNode();
  await startControllers();
  expect((await plane.get('Node', 'node-1')).spec?.taints).toBeUndefined();

  const [second] = await kubelet.pending('shop', 1);
  await kubelet.run(second);
  await waitFor(
    'both to be ready',
    async () => (await plane.get('Deployment', 'shop/web')).status?.readyReplicas === 2,
  );
  expect(await plane.names('ReplicaSet')).toEqual(['shop/web-1']);

  await kubelet.evict('shop/web-1-a');
  const [third] = await kubelet.pending('shop', 1);
  expect(new Set(await plane.names('Pod'))).toEqual(new Set(['shop/web-1-a', second, third]));

  await plane.delete('Deployment', 'shop/web');
  await kubelet.finishDeletion(second);
  await expect.poll(() => plane.names('Pod'), { timeout: 60_000 }).toEqual([]);
  expect(await plane.audit.events()).toEqual([]);
});
