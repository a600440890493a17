import assert from 'node:assert/strict';
import { startFaultProxy } from '../../test/support/index.ts';
import type { ControlPlane } from '../../test/support/index.ts';
import { startDistance } from '../clusters/distance.ts';
import { jobFactory } from '../clusters/jobs.ts';
import { storedIds } from '../clusters/mould.ts';
import { PodFactory } from '../clusters/pods.ts';
import { kubesweep, policyFlags } from '../contenders.ts';
import { buildsOf } from '../measure.ts';
import type { Bench } from '../measure.ts';
import { asRatio, inMegabytes, inSeconds, printTable } from '../print.ts';

const [RUNNING, FINISHED, A_SECOND] = [20_000, 150, 3];
const POLICY = `{jobs: {completeAfter: 1h}, limits: {changesPerSecond: ${A_SECOND}}}`;

/** A long apply must keep its facts about a big cluster fresh. A plan reads each list once, so it is the measure. */
export async function benchPaced(plane: ControlPlane, bench: Bench): Promise<void> {
  const pods = await PodFactory.create(plane, { namespaces: 50, deployments: 1 });
  const running = await pods.add('running', 0, RUNNING);
  const addJobs = await jobFactory(plane);
  const recorder = await startFaultProxy(plane);
  const unpacked = { headers: { 'accept-encoding': undefined } };
  const distance = await startDistance(recorder, 0);
  const flags = ['--only', 'jobs', ...policyFlags(POLICY)];

  const rows: string[][] = [];
  try {
    for (const [name, dist] of buildsOf(bench)) {
      await addJobs('finished', FINISHED);
      let once: number | undefined;
      for (const command of [['plan'], ['apply', '--yes']]) {
        recorder.reset();
        recorder.hook = () => unpacked;
        const { seconds, memory } = await kubesweep(dist, plane.kubeconfig({ server: distance }), ...command, ...flags);
        const bytes = distance.takeBytes();
        const begun = recorder.requests.filter(({ path, query }) => path.endsWith('/pods') && !query.has('continue'));
        const watches = begun.filter(({ query }) => query.has('watch')).length;
        once ??= bytes;
        const counts = [begun.length - watches, watches].map(String);
        rows.push([
          name,
          command[0] ?? '',
          inSeconds(seconds),
          ...counts,
          inMegabytes(bytes),
          asRatio(bytes / once),
          inMegabytes(memory),
        ]);
      }
      assert.deepEqual(
        [await storedIds(plane, 'Job'), await pods.remaining()],
        [[], running],
        'the wrong objects are left',
      );
    }
  } finally {
    await distance.stop();
    await recorder.stop();
  }
  printTable(
    `${FINISHED} Jobs at ${A_SECOND} a second, beside ${RUNNING} running pods`,
    ['BUILD', '', 'TIME', 'LISTS OF PODS', 'WATCHES', 'RECEIVED, UNPACKED', 'AGAINST A PLAN', 'PEAK MEMORY'],
    rows,
  );
}
