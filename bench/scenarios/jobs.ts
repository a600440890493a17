import assert from 'node:assert/strict';
import type { ControlPlane } from '../../test/support/index.ts';
import { jobFactory } from '../clusters/jobs.ts';
import { storedIds } from '../clusters/mould.ts';
import { kubesweep, policyFlags, prepareKubectl } from '../contenders.ts';
import type { Bench } from '../measure.ts';
import { race } from '../race.ts';
import type { Contender } from '../race.ts';

const [ACTIVE, FINISHED] = [5000, 5000];
const POLICY = 'jobs: {completeAfter: 1h}';

/** Many Jobs, half of them litter: kubesweep beside kubectl. */
export async function benchJobs(plane: ControlPlane, { dist, rounds }: Bench): Promise<void> {
  const add = await jobFactory(plane);
  const active = await add('active', ACTIVE);
  const check = async (): Promise<void> =>
    assert.deepEqual(await storedIds(plane, 'Job'), active, 'the wrong Jobs are left');
  const flags = ['--only', 'jobs', ...policyFlags(POLICY)];
  const turns: Contender[] = [
    {
      name: 'kubesweep',
      prepare: async () => () => kubesweep(dist, plane.kubeconfig(), 'apply', '--yes', ...flags),
      check,
    },
    {
      name: 'kubectl',
      prepare: () => prepareKubectl(plane, plane, { kind: 'jobs', selector: 'status.successful=1' }),
      check,
    },
  ];
  const course = { plane, litter: () => add('finished', FINISHED) };
  await race(`${ACTIVE} active Jobs and ${FINISHED} finished: loopback`, course, turns, rounds);
}
