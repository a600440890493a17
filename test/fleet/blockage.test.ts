import { expect, test } from 'vitest';
import type { DiscoverOutput } from '../../lib/contract/steps.ts';
import { SCHEDULED } from '../stack/events.ts';
import { evictedPod, failingPod, job, node } from '../support/index.ts';
import { useControlPlane, useLocalAws } from '../support/vitest/use.ts';
import { deployment } from './deployment.ts';

const plane = await useControlPlane({ knative: true });
const aws = await useLocalAws();
const { bucket, call, policy, status, sweep, takeAlerts } = deployment(aws);

test.for([
  ['an hour', '169h', 0],
  ['a day', '8d', 1],
] as const)('blockedFor counts from the end of a long wait, which was %s ago', async ([, ended, overdue]) => {
  await plane.seed([job('shop/import', { outcome: 'Complete', ended, finalizers: ['example.com/hold'] })]);
  await aws.eks.add('prod', plane);
  policy({ mode: 'apply', jobs: { completeAfter: '7d' } });

  const { clusters } = await sweep();

  expect(clusters[0]?.actions).toMatchObject([{ name: 'import', outcome: 'blocked' }]);
  expect([status('prod').blocked, takeAlerts().length]).toMatchObject([{ count: 1, overdue }, overdue]);
});

test('an eviction that was not tried cannot end an alert, even where the report leaves it out', async () => {
  await plane.seed([
    node('node-1'),
    evictedPod('shop/dead', { ended: '30d' }),
    failingPod('shop/crashing', { trouble: 'CrashLoopBackOff', since: '9d', owner: 'None' }),
  ]);
  await aws.eks.add('prod', plane);
  policy({ mode: 'apply', limits: { maxChanges: 1 }, pods: { failing: { after: '1h', ownerKinds: ['None'] } } });
  const { runId } = (await call<DiscoverOutput>('discover', SCHEDULED)).result!;
  const stored = (name: string) => JSON.parse(String(bucket().get(`prod/runs/${runId}/${name}`)));
  // A worker's share of the actions goes by the size of the fleet.
  const inputs = { ...stored('clusters/0.json'), fleetSize: 50_000 };
  bucket().set(`prod/runs/${runId}/clusters/0.json`, Buffer.from(JSON.stringify(inputs)));

  await call('worker', { runId, index: 0 });

  expect(stored('results/0.json')).toMatchObject({
    report: { status: 'ok', actions: [{ name: 'dead' }], totals: { applied: 1, deferred: 1 } },
    findings: { blocked: { isWhole: false } },
  });
});
