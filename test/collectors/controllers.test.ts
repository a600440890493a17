import { expect, test } from 'vitest';
import { expired, ONLY } from '../plan/verdicts.ts';
import * as make from '../support/fixtures/index.ts';
import { waitFor } from '../support/index.ts';
import { useControllers } from '../support/vitest/use.ts';
import { sweep } from '../sweep/run.ts';

const { plane, startControllers } = await useControllers(
  ['job', 'cronjob', 'deployment', 'replicaset', 'statefulset', 'garbage-collector', 'namespace'],
  { knative: true },
);
const apply = async (policy: object) => {
  const { errors, outcomes } = await sweep('apply', plane.kubeconfig(), { ...ONLY, ...policy });
  expect(errors).toEqual([]);
  return outcomes;
};
const kubectl = async (...args: string[]) =>
  expect(await plane.kubectl(['-n', 'shop', ...args])).toMatchObject({ code: 0 });
const soon = (read: () => Promise<unknown>) => expect.poll(read, { timeout: 60_000 });

const imageOf = ({ spec }): string => spec.template.spec.containers[0].image;
const images = async () => (await plane.list('ReplicaSet')).map(imageOf).toSorted();

/** Until the Deployment's controller has caught up, and a second has passed on the server's clock, which counts no less. */
async function settled(revision: number) {
  await waitFor(`revision ${revision}`, async () => {
    const { metadata, status } = await plane.get('Deployment', 'shop/web');
    return (
      status?.observedGeneration === metadata.generation &&
      metadata.annotations?.['deployment.kubernetes.io/revision'] === String(revision)
    );
  });
  await nextSecond();
}

async function nextSecond() {
  const clock = async () => (await plane.request('GET', '/version')).headers.date;
  const before = await clock();
  await waitFor('the next second', async () => (await clock()) !== before);
}

/** Rolls out the images v1, v2 and so on, with no replicas. */
async function rollOut(versions: number, annotations?: Record<string, string>) {
  await plane.seed([make.namespace('shop')]);
  await startControllers();
  const podSpec = { containers: [{ name: 'app', image: 'v1' }] };
  await plane.create(make.deployment('shop/web', { replicas: 0, podSpec, annotations }));
  await settled(1);
  for (let version = 2; version <= versions; version += 1) {
    await kubectl('set', 'image', 'deployment/web', `app=v${version}`);
    await settled(version);
  }
}

test("a swept Job's pods go with it, and a Job whose pod is marked stays whole", async () => {
  await plane.seed([make.job('shop/import'), make.job('lab/import')]);
  await startControllers();
  const [[swept], [marked]] = await Promise.all([plane.kubelet.pending('shop', 1), plane.kubelet.pending('lab', 1)]);
  await plane.patch('Pod', marked, { metadata: { labels: make.KEEP } });
  for (const pod of [swept, marked]) await plane.kubelet.exit(pod, 0);
  await waitFor('both to complete', async () => (await plane.list('Job')).every(({ status }) => status.completionTime));
  await nextSecond();

  expect(await apply({ jobs: { completeAfter: '0' } })).toEqual({ 'shop/import': 'applied JobComplete' });

  await soon(() => plane.names('Pod')).toEqual([marked]);
  expect(await plane.names('Job')).toEqual(['lab/import']);
});

test('a CronJob that has lost its status does not run again after a sweep, as one without its newest Job does', async () => {
  const slots = [2, 1, 0].map((back) => Date.UTC(new Date().getUTCFullYear() - back, 0, 1));
  const yearly = (namespace: string) => {
    const controller = make.cronJob(`${namespace}/yearly`, {
      schedule: '0 0 1 1 *',
      created: Date.now() - slots[0] + 1000,
      spec: { timeZone: 'UTC' },
    });
    const runs = slots.map((slot) =>
      make.job(`${namespace}/yearly-${slot / 60_000}`, { controller, outcome: 'Complete', created: Date.now() - slot }),
    );
    return [controller, ...runs];
  };
  const newest = `yearly-${slots[2] / 60_000}`;
  await plane.seed([yearly('shop'), yearly('control').slice(0, -1)]);

  const outcomes = await apply({
    namespaces: { include: ['shop'] },
    jobs: { completeAfter: '1h', ownerKinds: ['CronJob'] },
  });
  expect(Object.keys(outcomes).toSorted()).toEqual(slots.slice(0, 2).map((slot) => `shop/yearly-${slot / 60_000}`));
  await startControllers();

  await plane.kubelet.pending('control', 1);
  await waitFor(
    'its controller to look',
    async () => (await plane.get('CronJob', 'shop/yearly')).status?.lastSuccessfulTime,
  );
  expect([await plane.names('Job', 'shop'), await plane.names('Pod', 'shop')]).toEqual([[`shop/${newest}`], []]);
});

test('rollout undo after a sweep goes to the previous version, also where that is a reused ReplicaSet', async () => {
  await rollOut(3);
  await kubectl('rollout', 'undo', 'deployment/web', '--to-revision=1');
  await settled(4);

  await apply({ replicaSets: { after: '0', keep: 1 } });
  expect(await images()).toEqual(['v1', 'v3']);

  await kubectl('rollout', 'undo', 'deployment/web');
  expect(imageOf(await plane.get('Deployment', 'shop/web'))).toBe('v3');
});

test('a paused Deployment loses nothing, and scales up', async () => {
  await rollOut(3);
  await kubectl('rollout', 'pause', 'deployment/web');
  await settled(3);

  expect(await apply({ replicaSets: { after: '0', keep: 1 } })).toEqual({});

  await kubectl('scale', 'deployment/web', '--replicas=1');
  const [pod] = await plane.kubelet.pending('shop', 1);
  expect((await plane.get('Pod', pod)).spec.containers[0].image).toBe('v3');
});

test('a mark that was removed from a Deployment takes nothing through the copy on its ReplicaSet', async () => {
  await rollOut(1, { 'kubesweep/expires': '2020-01-01' });
  await kubectl('annotate', 'deployment/web', 'kubesweep/expires-');
  await settled(1);
  expect((await plane.list('ReplicaSet'))[0].metadata.annotations).toHaveProperty(['kubesweep/expires']);

  const expiry = { resources: ['deploy', 'rs', 'pods'], grace: '0' };
  const { actions, errors } = await sweep('apply', plane.kubeconfig(), {
    ...ONLY,
    expiry,
    replicaSets: { after: '0' },
  });

  expect([actions, errors]).toEqual([
    [],
    [expect.objectContaining({ message: expect.stringContaining('never deleted') })],
  ]);
  expect([await plane.names('Deployment'), await images()]).toEqual([['shop/web'], ['v1']]);
});

test("a mark that a StatefulSet's selector gave its claim counts only once a person has set it", async () => {
  const labels = { app: 'db', 'kubesweep/ttl': '0s' };
  const { spec, ...database } = make.statefulSet('shop/db', { claims: ['data'], replicas: 1 });
  const template = { ...spec.template, metadata: { labels } };
  await plane.seed([{ ...database, spec: { ...spec, selector: { matchLabels: labels }, template } }]);
  const stop = await startControllers();
  await soon(() => plane.names('Pod')).toEqual(['shop/db-0']);
  await stop();
  await plane.delete('Pod', 'shop/db-0');
  await plane.patch('StatefulSet', 'shop/db', { spec: { replicas: 0 } });
  const policy = { ...ONLY, deleteVolumes: true, expiry: { resources: ['pvc'], grace: '0' } };
  const plan = () => sweep('plan', plane.kubeconfig(), policy, '--at', '+1h');

  expect(await plan()).toMatchObject({ actions: [], kept: { Controlled: 1 } });
  await kubectl('label', '--overwrite', 'pvc/data-db-0', 'kubesweep/ttl=1s');
  expect((await plan()).outcomes).toEqual({ 'shop/data-db-0': 'planned Expired' });
});

test('a mark that kubectl has just written waits out its grace, and an expired Namespace really goes', async () => {
  await plane.seed([
    make.namespace('pr-1', expired()),
    make.configMap('pr-1/c', {}),
    make.namespace('shop', expired({ labels: { 'kubesweep/ttl': undefined } })),
  ]);
  await startControllers();
  await kubectl('annotate', 'namespace/shop', 'kubesweep/expires=2020-01-01');

  const { outcomes, kept } = await sweep('apply', plane.kubeconfig(), {
    ...ONLY,
    expiry: { resources: ['namespaces'] },
  });

  expect([outcomes, kept.RecentlyMarked]).toEqual([{ 'pr-1': 'applied Expired' }, 1]);
  await soon(async () => (await plane.names('Namespace')).filter((name) => ['pr-1', 'shop'].includes(name))).toEqual([
    'shop',
  ]);
});
