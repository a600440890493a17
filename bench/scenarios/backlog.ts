import assert from 'node:assert/strict';
import type { Report } from '../../lib/contract/report.ts';
import { invoke, startLocalAws } from '../../test/support/index.ts';
import type { ControlPlane } from '../../test/support/index.ts';
import { inMegabytes, inSeconds, MB, printTable } from '../measure.ts';
import type { Bench, Result } from '../measure.ts';
import { PodFactory } from '../pods.ts';

const [RUNNING, EVICTED] = [100, 50_000];
/** Lambda gives Node a heap in proportion to the function's memory. */
const HEAP_OF_512_MB = ['--max-old-space-size=461', '--max-semi-space-size=25'];

/** A huge backlog through the handler, with the archive in S3: once under the default cap, then the rest with none. */
export async function benchBacklog(plane: ControlPlane, { dist }: Bench): Promise<Result[]> {
  const pods = await PodFactory.create(plane);
  const running = await pods.add('running', 0, RUNNING);
  await pods.add('evicted', 0, EVICTED);
  const aws = await startLocalAws();
  await aws.eks.add('backlog', plane);
  aws.s3.bucket('archive');

  const rows: string[][] = [];
  let peak = 0;
  for (const cap of ['5000', 'disabled']) {
    aws.ssm.put('/kubesweep/policy', `{mode: apply, limits: {maxChanges: ${cap}}}`);
    const env = { ...aws.env, KUBESWEEP_STORE: 's3://archive' };
    const { result, error, peakRss, durationMs } = await invoke<Report>(
      'sweep',
      {},
      { dist, env, nodeArgs: HEAP_OF_512_MB },
    );
    assert.equal(result?.status, 'ok', JSON.stringify(error ?? result?.clusters[0]?.errors));
    peak = Math.max(peak, peakRss);
    rows.push([
      cap,
      String(result.totals.applied),
      String(result.totals.deferred),
      inSeconds(durationMs / 1000),
      inMegabytes(peakRss),
    ]);
  }
  await aws.stop();
  assert.deepEqual(await pods.remaining(), running.toSorted(), 'the wrong pods are left');

  printTable(
    `${EVICTED} evicted pods, through the handler, archived to S3`,
    ['MAXCHANGES', 'APPLIED', 'DEFERRED', 'TIME', 'PEAK MEMORY'],
    rows,
  );
  return [
    { measure: '50,000 evicted pods', target: 'under 512 MB', measured: inMegabytes(peak), isMet: peak < 512 * MB },
  ];
}
