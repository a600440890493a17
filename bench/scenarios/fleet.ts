import assert from 'node:assert/strict';
import type { Report } from '../../lib/contract/report.ts';
import {
  configuration,
  evictedPod,
  invoke,
  podAutoscaler,
  revision,
  route,
  runningPod,
  service,
  startLocalAws,
} from '../../test/support/index.ts';
import type { ControlPlane, EksCluster } from '../../test/support/index.ts';
import { asRatio, inMegabytes, inSeconds, MB, median, printTable, repeat } from '../measure.ts';
import type { Bench, Result } from '../measure.ts';

const CLUSTERS = 200;
/** TCP and TLS each take a round trip before the first request. */
const FAR = { latencyMs: 50, handshakeMs: 100 };
const LITTER = ['shop/evicted-0', 'shop/evicted-1', 'shop/web-00001'];

interface Plan {
  seconds: number;
  memory: number;
  coldStartMs: number;
  requests: number;
  connections: number;
}

/** One invocation plans a fleet of small clusters. Each has its own front, and all share one API server. */
export async function benchFleet(plane: ControlPlane, { dist, rounds }: Bench): Promise<Result[]> {
  await plane.seed([
    Array.from({ length: 20 }, (_, at) => runningPod(`shop/running-${at}`)),
    [evictedPod('shop/evicted-0'), evictedPod('shop/evicted-1')],
    [revision('shop/web-00001'), revision('shop/web-00002'), podAutoscaler('shop/web-00002')],
    [
      configuration('shop/web', { latestReady: 'web-00002' }),
      route('shop/web', { traffic: ['web-00002'] }),
      service('shop/web'),
    ],
  ]);
  const aws = await startLocalAws();
  aws.ssm.put('/kubesweep/policy', 'revisions: {minNonActiveRevisions: 0}');

  const clusters: EksCluster[] = [];
  const plan = async (): Promise<Plan> => {
    for (const { front } of clusters) front.reset();
    const { result, error, durationMs, peakRss, initMs } = await invoke<Report>('sweep', {}, { dist, env: aws.env });
    assert.equal(result?.status, 'ok', JSON.stringify(error ?? result?.errors));
    const planned = result.clusters.map(({ actions }) =>
      actions.map(({ namespace, name }) => `${namespace}/${name}`).toSorted(),
    );
    assert.deepEqual(
      planned,
      clusters.map(() => LITTER),
      'the wrong objects were planned',
    );
    const requests = Math.max(...clusters.map(({ front }) => front.requests.length));
    const connections = Math.max(...clusters.map(({ front }) => front.stats.connections));
    return { seconds: durationMs / 1000, memory: peakRss, coldStartMs: initMs, requests, connections };
  };
  const planFleetOf = async (size: number): Promise<Plan> => {
    while (clusters.length < size) clusters.push(await aws.eks.add(`cluster-${clusters.length}`, plane, FAR));
    const plans = await repeat(rounds, plan);
    const middle = (key: keyof Plan): number => median(plans.map((each) => each[key]));
    const most = (key: keyof Plan): number => Math.max(...plans.map((each) => each[key]));
    return {
      seconds: middle('seconds'),
      coldStartMs: middle('coldStartMs'),
      memory: most('memory'),
      requests: most('requests'),
      connections: most('connections'),
    };
  };
  const [one, all] = [await planFleetOf(1), await planFleetOf(CLUSTERS)];
  await aws.stop();

  const row = (size: number, { seconds, memory, coldStartMs, requests, connections }: Plan): string[] => [
    String(size),
    `${coldStartMs.toFixed(0)} ms`,
    inSeconds(seconds),
    inMegabytes(memory),
    String(requests),
    String(connections),
  ];
  printTable(
    `Small clusters with Knative, 50 ms away, in one invocation: median of ${rounds}`,
    ['CLUSTERS', 'COLD START', 'PLAN', 'PEAK MEMORY', 'REQUESTS EACH', 'CONNECTIONS EACH'],
    [row(1, one), row(CLUSTERS, all)],
  );
  const ratio = all.seconds / one.seconds;
  return [
    { measure: '200 clusters against one', target: 'at most 25x', measured: asRatio(ratio), isMet: ratio <= 25 },
    {
      measure: 'Peak memory for 200 clusters',
      target: 'under 256 MB',
      measured: inMegabytes(all.memory),
      isMet: all.memory < 256 * MB,
    },
    {
      measure: 'Requests for each cluster',
      target: 'at most 10',
      measured: String(all.requests),
      isMet: all.requests <= 10,
    },
  ];
}
