import assert from 'node:assert/strict';
import type { Report } from '../../lib/contract/report.ts';
import { ago, invoke, startLocalAws } from '../../test/support/index.ts';
import type { ControlPlane, EksCluster, Hook, KubeObject, LocalAws } from '../../test/support/index.ts';
import { FILE_LIMIT, serverCpuSeconds } from '../measure.ts';
import { namespaceOf, range } from './mould.ts';
import type { View } from './views.ts';

/** Lambda gives Node a heap in proportion to the function's memory. */
const HEAP_OF_256_MB = ['--max-old-space-size=231', '--max-semi-space-size=12'];
const BUCKET = 'store';

export interface FleetOptions {
  size: number;
  roundTripMs?: number;
  http2?: boolean;
  /** Without one, each cluster shows the whole server. */
  view?: View;
  /** A plan takes no Lease. Each has a Namespace, so a thousand would make every cluster a large one. */
  hasLeases?: boolean;
}

export interface FleetRun {
  report: Report;
  seconds: number;
  /** Of the handler, of the fronts and the stand-in for AWS, and of the API server and etcd. */
  cpuSeconds: number;
  frontSeconds: number;
  serverSeconds: number;
  memory: number;
  coldStartMs: number;
  /** The most for one cluster. */
  requests: number;
  connections: number;
}

/** EKS clusters in a local AWS. Each has a front and a Lease of its own, and one API server stands behind them all. */
export class Fleet {
  readonly #plane: ControlPlane;
  readonly #aws: LocalAws;
  readonly #clusters: readonly EksCluster[];

  private constructor(plane: ControlPlane, aws: LocalAws, clusters: readonly EksCluster[]) {
    this.#plane = plane;
    this.#aws = aws;
    this.#clusters = clusters;
  }

  static async with<T>(plane: ControlPlane, options: FleetOptions, use: (fleet: Fleet) => Promise<T>): Promise<T> {
    const { size, roundTripMs = 0, http2 = true, view, hasLeases = true } = options;
    const homes = range(0, size).map(namespaceOf);
    const aws = await startLocalAws();
    try {
      if (hasLeases) await plane.seed(homes.map(releasedLease));
      const clusters: EksCluster[] = [];
      for (const home of homes) {
        // TCP and TLS each take a round trip before the first request.
        const distance = { latencyMs: roundTripMs, handshakeMs: 2 * roundTripMs };
        const cluster = await aws.eks.add(home, plane, { ...distance, hook: withOwnLease(home, view?.(home)) });
        cluster.front.http2 = http2;
        clusters.push(cluster);
      }
      return await use(new Fleet(plane, aws, clusters));
    } finally {
      await aws.stop();
    }
  }

  /** What the last run stored. */
  get store(): Map<string, Buffer> {
    return this.#aws.s3.bucket(BUCKET);
  }

  /** One cold invocation, with the file limit and the heap of a 256 MB Lambda. Every cluster must be `ok`. */
  async sweep(dist: string, policy: string, { hasStore = false } = {}): Promise<FleetRun> {
    const fronts = this.#clusters.map(({ front }) => front);
    for (const front of fronts) [front.requests, front.stats.connections] = [[], 0];
    this.store.clear();
    this.#aws.ssm.put('/kubesweep/policy', policy);
    const env = {
      ...this.#aws.env,
      // A host name of its own, as in AWS, so that its calls do not queue for sockets behind the store's.
      AWS_ENDPOINT_URL_SSM: this.#aws.url.replace('127.0.0.1', 'localhost'),
      KUBESWEEP_STORE: hasStore ? `s3://${BUCKET}` : undefined,
    };
    const options = { dist, env, memoryMb: 256, nodeArgs: HEAP_OF_256_MB, launcher: FILE_LIMIT };
    const before = { server: await serverCpuSeconds(this.#plane), fronts: process.cpuUsage() };
    const { result: report, error, durationMs, cpuMs, peakRss, initMs } = await invoke<Report>('sweep', {}, options);
    const { user, system } = process.cpuUsage(before.fronts);
    assert.ok(report, JSON.stringify(error));
    const notOk = report.clusters.filter(({ status }) => status !== 'ok');
    assert.equal(notOk.length, 0, `${notOk.length} clusters are not ok: ${JSON.stringify(notOk[0]?.errors)}`);
    assert.equal(report.status, 'ok', JSON.stringify(report.errors));
    assert.equal(report.clusters.length, fronts.length, 'clusters were missed');
    return {
      report,
      seconds: durationMs / 1000,
      cpuSeconds: cpuMs / 1000,
      frontSeconds: (user + system) / 1_000_000,
      serverSeconds: (await serverCpuSeconds(this.#plane)) - before.server,
      memory: peakRss,
      coldStartMs: initMs,
      requests: Math.max(...fronts.map(({ requests }) => requests.length)),
      connections: Math.max(...fronts.map(({ stats }) => stats.connections)),
    };
  }
}

/** As an earlier sweep left it. A front can send its reads and updates elsewhere, but not a create. */
function releasedLease(namespace: string): KubeObject {
  return {
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    metadata: { namespace, name: 'kubesweep', uid: crypto.randomUUID(), creationTimestamp: ago('1d') },
    spec: { leaseDurationSeconds: 1 },
  };
}

function withOwnLease(home: string, otherwise: Hook | undefined): Hook {
  return (request) =>
    request.path.includes('/leases/')
      ? { url: request.url.replace('/kube-system/', `/${home}/`) }
      : otherwise?.(request);
}
