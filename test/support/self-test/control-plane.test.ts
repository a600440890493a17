import { expect, test } from 'vitest';
import * as make from '../fixtures/index.ts';
import { idOf, type Kind } from '../index.ts';
import { useControlPlane } from '../vitest/use.ts';

const plane = await useControlPlane({ knative: true });

test('every kind of fixture is served as it was built, passes validation, and goes on reset', async () => {
  const web = make.configuration('shop/web', { latestReady: 'web-00002', service: 'web' });
  const objects = [
    make.namespace('shop', { labels: make.KEEP }),
    make.node('node-1', {
      ready: false,
      taints: [make.OUT_OF_SERVICE],
      conditions: [{ type: 'OutOfDisk', heartbeat: '9d' }],
    }),
    make.runningPod('shop/running', { env: { KEY: 'value' }, pvc: true, owner: 'StatefulSet' }),
    make.evictedPod('shop/evicted', { owner: 'None', disrupted: true }),
    make.endedPod('jobs/done', { owner: 'Job', exitCode: 0, ended: '1d' }),
    make.stuckPod('shop/stuck', { finalizers: ['example.com/hold'] }),
    web,
    make.revision('shop/web-00001', { configuration: web, lastActive: '2d', lastPinned: '3d' }),
    make.route('shop/web', { traffic: ['web-00002', { revisionName: 'web-00001', percent: 0, tag: 'old' }] }),
    make.service('shop/web', { statusTraffic: ['web-00002'] }),
    make.podAutoscaler('shop/web-00001'),
    make.configGc({ 'min-non-active-revisions': '50' }),
    make.configAutoscaler({ 'stable-window': '2m' }),
  ];
  await plane.seed(objects);

  for (const object of objects) {
    const kind = object.kind as Kind;
    expect(await plane.get(kind, idOf(object))).toMatchObject(object);
    // Seeding goes around validation; an update does not.
    await plane.patch(kind, idOf(object), { metadata: { labels: { touched: 'yes' } } });
  }
  expect(await plane.names('Pod')).toEqual(['jobs/done', 'shop/evicted', 'shop/running', 'shop/stuck']);

  await plane.reset();
  expect(await plane.names('Namespace')).toEqual(['default', 'kube-node-lease', 'kube-public', 'kube-system']);
  expect(await plane.names('ConfigMap', 'knative-serving')).toEqual([]);
  for (const kind of ['Pod', 'Node', 'Revision', 'PodAutoscaler'] as const) expect(await plane.names(kind)).toEqual([]);
});

test("the audit log holds a user's delete with its preconditions, and nothing of the harness", async () => {
  const pod = make.evictedPod('shop/evicted');
  await plane.seed([pod]);
  await plane.grant('alice', [{ apiGroups: [''], resources: ['pods'], verbs: ['delete'] }], 'shop');
  const body = { preconditions: { uid: pod.metadata.uid } };
  await plane.send('DELETE', '/api/v1/namespaces/shop/pods/evicted', { body, token: plane.tokens.alice });

  expect(await plane.audit.events()).toMatchObject([
    { verb: 'delete', user: { username: 'alice' }, requestObject: body },
  ]);
});
