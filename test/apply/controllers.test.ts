import { expect, test } from 'vitest';
import {
  configuration,
  deployment,
  job,
  podAutoscaler,
  replicaSet,
  revision,
  runningPod,
  type Kind,
} from '../support/index.ts';
import { useControllers } from '../support/vitest/use.ts';
import { sweep } from '../sweep/run.ts';

const { plane, startControllers } = await useControllers(['job', 'garbage-collector'], { knative: true });
const { kubelet } = plane;

const eventually = <T>(probe: () => Promise<T>) => expect.poll(probe, { timeout: 60_000 });

/** The same Job runs in both. Only the first is swept, so the second shows what Kubernetes does by itself. */
const TWINS = ['swept', 'untouched'];

/** Goes much further than the defaults: every ended pod of a Job is litter. */
const sweepJobPods = async () => {
  const policy = { namespaces: { include: ['swept'] }, pods: { dead: { ownerKinds: ['Job'] } } };
  return (await sweep('apply', plane.kubeconfig(), policy)).outcomes;
};

async function progressOf(namespace: string) {
  const { status = {} } = await plane.get('Job', `${namespace}/import`);
  const { active = 0, succeeded = 0, failed = 0, conditions = [] } = status;
  const outcome = (conditions as { type: string }[]).find(({ type }) => type === 'Complete' || type === 'Failed');
  return { active, succeeded, failed, outcome: outcome?.type };
}

async function expectBoth(progress: { active: number; succeeded: number; failed: number; outcome?: string }) {
  await eventually(() => Promise.all(TWINS.map(progressOf))).toEqual([progress, progress]);
}

/** The one pod that each twin is waiting to run. */
const nextPods = () => Promise.all(TWINS.map(async (namespace) => (await kubelet.pending(namespace, 1))[0]));

const exit = (code: number) => (pod: string) => kubelet.exit(pod, code);
const evict = (pod: string) => kubelet.evict(pod);

test.for([
  {
    story: 'completes after a failure and an eviction',
    spec: { completions: 2, backoffLimit: 2 },
    attempts: [exit(0), exit(1), evict, exit(0)],
    counts: [
      [1, 0],
      [1, 1],
      [1, 2],
      [2, 2],
    ],
    outcome: 'Complete',
  },
  {
    story: 'runs out of retries',
    spec: { backoffLimit: 1 },
    attempts: [evict, exit(1)],
    counts: [
      [0, 1],
      [0, 2],
    ],
    outcome: 'Failed',
  },
  {
    story: 'runs out of retries for one index',
    spec: { completionMode: 'Indexed', completions: 2, backoffLimitPerIndex: 1 },
    attempts: [exit(0), exit(1), exit(1)],
    counts: [
      [1, 0],
      [1, 1],
      [1, 2],
    ],
    outcome: 'Failed',
  },
])('a Job that $story has the same counts and outcome with each ended pod swept', async (story) => {
  const { spec, attempts, counts, outcome } = story;
  await plane.seed(TWINS.map((namespace) => job(`${namespace}/import`, { spec: { parallelism: 1, ...spec } })));
  await startControllers();

  for (const [at, end] of attempts.entries()) {
    const pods = await nextPods();
    await Promise.all(pods.map(end));
    const [succeeded, failed] = counts[at];
    await expectBoth({ succeeded, failed, ...(at === attempts.length - 1 ? { active: 0, outcome } : { active: 1 }) });
    expect(await sweepJobPods()).toEqual({ [pods[0]]: expect.stringMatching(/^applied /) });
  }

  expect(await plane.names('Pod', 'swept')).toEqual([]);
  expect(await plane.names('Pod', 'untouched')).toHaveLength(attempts.length);
  expect(await progressOf('swept')).toEqual(await progressOf('untouched'));
});

test('a pod that its Job has not counted yet stays until it has', async () => {
  await plane.seed(TWINS.map((namespace) => job(`${namespace}/import`)));
  const stopControllers = await startControllers();
  const pods = await nextPods();
  await stopControllers();
  await Promise.all(pods.map(exit(0)));

  expect(await sweepJobPods()).toEqual({ [pods[0]]: 'blocked Finalizers' });
  expect((await plane.get('Pod', pods[0])).metadata.deletionTimestamp).toBeUndefined();

  await startControllers();
  await expectBoth({ active: 0, succeeded: 1, failed: 0, outcome: 'Complete' });
  expect(await sweepJobPods()).toEqual({ [pods[0]]: 'applied OwnerKind' });
});

test("a deleted Revision's dependents go, and no other's", async () => {
  const web = configuration('shop/web', { latestReady: 'web-2' });
  const withDependents = (id: string, replicas: number) => {
    const owner = revision(id, { configuration: web });
    const workload = deployment(id, { controller: owner, replicas });
    const set = replicaSet(id, { controller: workload, replicas });
    const pods = replicas > 0 ? [runningPod(id, { controller: set })] : [];
    return [owner, podAutoscaler(id, { controller: owner }), workload, set, ...pods];
  };
  await plane.seed([web, withDependents('shop/web-1', 0), withDependents('shop/web-2', 1)]);
  await startControllers();
  const kinds: Kind[] = ['Revision', 'PodAutoscaler', 'Deployment', 'ReplicaSet'];
  const left = () => Promise.all(kinds.map((kind) => plane.names(kind)));
  const policy = { revisions: { minNonActiveRevisions: 0 } };

  await sweep('plan', plane.kubeconfig(), policy);
  expect(await left()).toEqual(kinds.map(() => ['shop/web-1', 'shop/web-2']));

  const { outcomes } = await sweep('apply', plane.kubeconfig(), policy);
  expect(outcomes).toEqual({ 'shop/web-1': 'applied StaleRevision' });
  await eventually(left).toEqual(kinds.map(() => ['shop/web-2']));
  expect(await plane.names('Pod')).toEqual(['shop/web-2']);
});
