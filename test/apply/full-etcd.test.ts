import { afterEach, describe, expect, test } from 'vitest';
import { fileWith, runJson } from '../cli/helpers.ts';
import { ago, childClock, evictedPod, job, NO_BACKOFF } from '../support/index.ts';
import { useControlPlane, useFaultProxy } from '../support/vitest/use.ts';
import { isDelete, once } from './sandbox.ts';

const plane = await useControlPlane();
const proxy = await useFaultProxy(plane);
afterEach(() => plane.etcd.setOutOfSpace(false));

const env = { KUBECONFIG: plane.kubeconfig({ server: proxy }) };
const POLICY = fileWith('jobs: {completeAfter: 1d}\nlimits: {concurrency: 1}');
const HINT = expect.stringContaining('etcdctl alarm disarm');
const WENT_WITHOUT = { message: expect.stringMatching(/etcd is out of space.*went on without it/), hint: HINT };

const jobs = () => [
  ...['a', 'b'].map((name) => job(`shop/${name}`, { outcome: 'Complete', ended: '20d' })),
  job('shop/running', { status: { active: 1 } }),
];
const createLease = (holderIdentity: string, renewed: string) =>
  plane.create({
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    metadata: { name: 'kubesweep', namespace: 'kube-system' },
    spec: { holderIdentity, leaseDurationSeconds: 60, renewTime: ago(renewed).replace('Z', '.000000Z') },
  });

/** `meanwhile` happens during the first delete, and the Lease is then due to be confirmed. */
async function apply(meanwhile?: () => Promise<unknown>) {
  const clock = childClock();
  proxy.hook = once(isDelete, async () => {
    await meanwhile?.();
    clock.advance('5s');
  });
  const nodeArgs = [...NO_BACKOFF, ...clock.nodeArgs];
  return (await runJson(['apply', '--yes', '--config', POLICY], { env, nodeArgs })).json.clusters[0];
}

describe('a sweep of a cluster whose etcd is out of space', () => {
  test.for(['absent', 'expired'])('goes on without the Lease, which is %s, and warns', async (lease) => {
    await plane.seed(jobs());
    if (lease === 'expired') await createLease('other/run', '2m');
    await plane.etcd.setOutOfSpace(true);
    expect(await apply()).toMatchObject({ status: 'ok', warnings: [WENT_WITHOUT] });
    expect(await plane.names('Job')).toEqual(['shop/running']);
  });

  test('goes on if it fills up while the sweep holds the Lease', async () => {
    await plane.seed(jobs());
    const { status, warnings } = await apply(() => plane.etcd.setOutOfSpace(true));
    expect([status, warnings[0], await plane.names('Job')]).toEqual(['ok', WENT_WITHOUT, ['shop/running']]);
  });

  test('says what to do about the deletes that fail too', async () => {
    await plane.seed([jobs(), evictedPod('shop/dead', { node: 'n' })]);
    await plane.etcd.setOutOfSpace(true);
    expect(await apply()).toMatchObject({
      status: 'partial',
      errors: [{ message: expect.stringMatching(/Pods in shop.*database space exceeded/), hint: HINT }],
    });
    expect([await plane.names('Job'), await plane.names('Pod')]).toEqual([['shop/running'], ['shop/dead']]);
  });

  test('changes nothing while another sweep holds the Lease', async () => {
    await plane.seed(jobs());
    await createLease('other/run', '0s');
    await plane.etcd.setOutOfSpace(true);
    expect((await apply()).errors).toMatchObject([{ message: expect.stringContaining('held by other/run') }]);
    expect(await plane.names('Job')).toEqual(['shop/a', 'shop/b', 'shop/running']);
  });

  test('stops once etcd has recovered and another sweep has taken the Lease', async () => {
    await plane.seed(jobs());
    await plane.etcd.setOutOfSpace(true);
    const { errors } = await apply(async () => {
      await plane.etcd.setOutOfSpace(false);
      await createLease('other/run', '0s');
    });
    expect(errors).toMatchObject([{ message: expect.stringMatching(/^lost the Lease .* to other\/run/) }]);
    expect(await plane.names('Job')).toEqual(['shop/b', 'shop/running']);
  });
});

describe('doctor', () => {
  const etcdChecks = async (...args: string[]) => {
    const { json } = await runJson(['doctor', ...args], { env, nodeArgs: NO_BACKOFF });
    return json.checks.filter(({ check }: { check: string }) => check === 'etcd');
  };
  const ourLease = async () => (await plane.list('Lease')).find(({ metadata }) => metadata.name === 'kubesweep');

  test.for(['before', 'after'])('tells a full etcd from a sound one %s the first apply', async (when) => {
    if (when === 'after') await createLease('', '1h');
    const before = await ourLease();
    expect(await etcdChecks()).toEqual([]);
    await plane.etcd.setOutOfSpace(true);
    expect(await etcdChecks()).toMatchObject([{ result: 'warning', hint: HINT }]);
    expect(await ourLease()).toEqual(before);
  });

  test('does not ask with --read-only', async () => {
    await etcdChecks('--read-only');
    expect(proxy.requests.filter(({ path }) => path.includes('/leases'))).toEqual([]);
  });
});
