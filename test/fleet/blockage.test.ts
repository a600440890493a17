import { expect, test } from 'vitest';
import type { DiscoverOutput } from '../../lib/contract/steps.ts';
import { SCHEDULED } from '../stack/events.ts';
import { configuration, evictedPod, failingPod, node, revision } from '../support/index.ts';
import { useControlPlane, useLocalAws } from '../support/vitest/use.ts';
import { deployment } from './deployment.ts';

const plane = await useControlPlane({ knative: true });
const aws = await useLocalAws();
const { bucket, call, policy, status, sweep, takeAlerts } = deployment(aws);

test('old litter that a finalizer holds after this very delete has not been blocked for long', async () => {
  await plane.seed([
    configuration('shop/web', { latestReady: 'web-2' }),
    revision('shop/web-1', { lastActive: '9d', finalizers: ['example.com/hold'] }),
    revision('shop/web-2'),
  ]);
  await aws.eks.add('prod', plane);
  policy({ mode: 'apply', revisions: { minNonActiveRevisions: 0 } });

  const { clusters } = await sweep();

  expect(clusters[0]?.actions).toMatchObject([{ name: 'web-1', outcome: 'blocked' }]);
  expect([status('prod').blocked, takeAlerts()]).toMatchObject([{ count: 1, overdue: 0 }, []]);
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
