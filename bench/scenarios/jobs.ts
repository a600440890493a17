import assert from 'node:assert/strict';
import type { ControlPlane } from '../../test/support/index.ts';
import type { Endpoint } from '../../test/support/kube/api.ts';
import { besideKubectl } from '../beside-kubectl.ts';
import { jobFactory } from '../clusters/jobs.ts';
import { storedIds } from '../clusters/mould.ts';
import { kubesweep, policyFlags, prepareKubectl } from '../contenders.ts';
import type { Bench } from '../measure.ts';
import type { Contender } from '../race.ts';

const [ACTIVE, FINISHED] = [5000, 5000];
const POLICY = 'jobs: {completeAfter: 1h}';

/** Many Jobs, half of them litter: kubesweep beside kubectl and the floor. */
export async function benchJobs(plane: ControlPlane, bench: Bench): Promise<void> {
  const add = await jobFactory(plane);
  const active = await add('active', ACTIVE);
  const check = async (): Promise<void> =>
    assert.deepEqual(await storedIds(plane, 'Job'), active, 'the wrong Jobs are left');
  const flags = ['--only', 'jobs', ...policyFlags(POLICY)];
  const ours = (server: Endpoint, dist: string): Contender => ({
    name: 'kubesweep',
    prepare: async () => () => kubesweep(dist, plane.kubeconfig({ server }), 'apply', '--yes', ...flags),
    check,
  });
  const kubectl = (server: Endpoint): Contender => ({
    name: 'kubectl',
    prepare: () => prepareKubectl(plane, server, { kind: 'jobs', selector: 'status.successful=1' }),
    check,
  });
  const course = { plane, litter: () => add('finished', FINISHED) };
  await besideKubectl(`${ACTIVE} active Jobs and ${FINISHED} finished`, course, { ours, kubectl }, bench);
}
