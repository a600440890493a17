import { expect, test } from 'vitest';
import { ONLY } from '../plan/verdicts.ts';
import * as make from '../support/fixtures/index.ts';
import { childClock, faults, runCli, startControlPlane, startFaultProxy } from '../support/index.ts';
import { useControlPlane, useFaultProxy } from '../support/vitest/use.ts';
import { fileWith, several, sweep } from '../sweep/run.ts';

const plane = await useControlPlane();
const proxy = await useFaultProxy(plane);

test.for([
  ['a watch', undefined, 1],
  ['a new list, where it may not watch', faults.status(403), 2],
] as const)('a mark among many pods that is set during a sweep is seen by %s', async ([, refusal, lists]) => {
  const jobs = ['first', 'marked', 'unmarked', 'untouched'].map((name, at) =>
    make.job(`ci/${name}`, { outcome: 'Complete', ended: `${9 - at}d` }),
  );
  await plane.seed([
    jobs,
    make.endedPod('ci/step', { controller: jobs[1] }),
    several(1001, (n) => make.runningPod(`ci/p${n}`)),
  ]);
  const clock = childClock();
  proxy.hook = async ({ method, path, query }) => {
    if (query.has('watch')) return refusal;
    if (method !== 'DELETE' || !path.endsWith('/first')) return undefined;
    await plane.patch('Pod', 'ci/step', { metadata: { labels: make.KEEP } });
    clock.advance('11s');
    return undefined;
  };
  const policy = { ...ONLY, jobs: { completeAfter: '1h' }, limits: { concurrency: 1 } };

  const { code } = await runCli(['apply', '--yes', '--config', fileWith(JSON.stringify(policy))], {
    env: { KUBECONFIG: plane.kubeconfig({ server: proxy }) },
    nodeArgs: clock.nodeArgs,
  });

  expect([code, await plane.names('Job')]).toEqual([0, ['ci/marked']]);
  const begun = proxy.requests.filter(
    ({ path, query }) => path.endsWith('/pods') && query.has('limit') && !query.has('continue'),
  );
  expect(begun).toHaveLength(lists);
});

test('a list that outlasts its snapshot goes on from where it was', async ({ onTestFinished }) => {
  // A list from the cache would not notice that etcd was compacted.
  const uncached = await startControlPlane({ flags: ['--watch-cache=false'] });
  const slow = await startFaultProxy(uncached);
  onTestFinished(() => slow.stop().then(() => uncached.stop()));
  await uncached.seed([several(6, (n) => make.job(`ci/j${n}`, { outcome: 'Complete' })), make.job('ci/running')]);
  slow.hook = async ({ path, query }) => {
    if (path !== '/apis/batch/v1/jobs') return undefined;
    if (query.has('continue') && slow.requests.at(-2).status !== 410) {
      const { metadata } = await uncached.patch('Job', 'ci/running', {
        metadata: { labels: { at: String(slow.requests.length) } },
      });
      await uncached.etcd.compact(metadata.resourceVersion);
    }
    return { pageSize: 1 };
  };

  const { status, actions } = await sweep('apply', uncached.kubeconfig({ server: slow }), {
    ...ONLY,
    jobs: { completeAfter: '1h' },
  });

  expect([status, actions.length, await uncached.names('Job')]).toEqual(['ok', 6, ['ci/running']]);
  expect(slow.requests.filter((request) => request.status === 410).length).toBeGreaterThan(4);
});

test('a list that must be of one moment, and keeps expiring, says what to do', async () => {
  await plane.seed(several(2, (n) => make.replicaSet(`ci/web-${n}`)));
  proxy.hook = ({ path, query }) => {
    if (!path.endsWith('/replicasets')) return undefined;
    return query.has('continue') ? faults.expired() : { pageSize: 1 };
  };
  expect(
    await sweep('apply', plane.kubeconfig({ server: proxy }), { ...ONLY, replicaSets: { after: '1d' } }),
  ).toMatchObject({
    code: 1,
    errors: [{ hint: expect.stringContaining('a few namespaces at a time') }],
  });
});
