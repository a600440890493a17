import { expect, test } from 'vitest';
import type { DiscoverOutput } from '../../lib/contract/steps.ts';
import { startingOrder } from '../../lib/fleet/order.ts';
import { childClock, waitFor } from '../support/index.ts';
import { useControlPlane, useLocalAws } from '../support/vitest/use.ts';
import { conditionsOf, deployment, statusesOf } from './deployment.ts';
import { metricsIn } from './metrics.ts';

const plane = await useControlPlane();
const aws = await useLocalAws();
const { bucket, call, status, sweep, takeAlerts } = deployment(aws);

const subjects = () => takeAlerts().map(({ subject }) => subject);

/** The deadline comes as soon as `isTime` holds. */
async function sweepUntil(isTime: () => unknown) {
  const { nodeArgs, skipToDeadline } = childClock();
  const [invocation] = await Promise.all([
    call('sweep', {}, { timeoutMs: 60_000, nodeArgs }),
    waitFor('the moment for the deadline', isTime).then(skipToDeadline),
  ]);
  return invocation;
}

test('a cluster that the deadline cuts off wakes nobody, until that has happened three times in a row', async () => {
  const { front } = await aws.eks.add('prod', plane);
  await sweep();
  const before = conditionsOf(status('prod'));
  const miss = () => {
    front.reset();
    front.hook = ({ path }) => ({ hang: path.includes('/pods') });
    return sweepUntil(() => front.requests.some(({ path }) => path.includes('/pods')));
  };

  for (const misses of [1, 2]) {
    const { result, logs } = await miss();
    expect([statusesOf(result!), conditionsOf(status('prod')), subjects()]).toEqual([{ prod: 'partial' }, before, []]);
    expect(metricsIn(logs)).toMatchObject({ FailedClusters: 0, UnfinishedClusters: 1 });
    expect(status('prod').misses).toBe(misses);
  }

  expect(metricsIn((await miss()).logs)).toMatchObject({ FailedClusters: 1 });
  expect(conditionsOf(status('prod'))).toEqual({ ...before, Ready: 'False Starved', Swept: 'False Starved' });
  expect(subjects()).toEqual(['kubesweep: 1 not ready']);

  front.hook = undefined;
  await sweep();
  expect([subjects(), status('prod').misses]).toEqual([['kubesweep: 1 recovered'], undefined]);
});

test('a cluster that had no time to answer is not called unreachable', async () => {
  const { front } = await aws.eks.add('prod', plane);
  await sweep();
  const before = conditionsOf(status('prod'));
  front.hook = () => ({ hang: true });

  const { clusters } = await sweep({}, { timeoutMs: 9000 });

  expect(clusters).toMatchObject([{ status: 'partial', errors: [{ message: "Lambda's deadline is near" }] }]);
  expect([conditionsOf(status('prod')), subjects()]).toEqual([before, []]);
});

test('the next run starts with the clusters that were never started, and reports in the same order', async () => {
  const names = Array.from({ length: 44 }, (_, at) => `cluster-${String(at).padStart(2, '0')}`);
  let isHanging = true;
  const contacted = new Set<string>();
  for (const name of names) await aws.eks.add(name, plane, { hook: () => (contacted.add(name), { hang: isHanging }) });

  const { result } = await sweepUntil(() => contacted.size > 0);

  const unstarted = result!.clusters.filter((cluster) => cluster.status === 'partial').map(({ name }) => name);
  expect(unstarted).toEqual(names.slice(40));
  expect(conditionsOf(status(names[43]!)).Reachable).toBe('Unknown NotYetKnown');

  const { itemsKey } = (await call<DiscoverOutput>('discover', {})).result!;
  const items = JSON.parse(String(bucket().get(itemsKey))) as { index: number }[];
  expect(items.map(({ index }) => names[index])).toEqual([...unstarted, ...names.slice(0, 40)]);

  isHanging = false;
  contacted.clear();
  const next = await sweep();
  expect([...contacted].slice(0, 40)).toEqual(expect.arrayContaining(unstarted));
  expect(next.clusters.map(({ name }) => name)).toEqual(names);
});

test('with no status, any cluster may be the first, and none is left out', () => {
  const orders = Array.from({ length: 200 }, () => startingOrder([undefined, undefined, undefined]).join(''));
  expect(new Set(orders)).toEqual(new Set(['012', '120', '201']));
});
