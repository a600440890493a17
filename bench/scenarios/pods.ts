import assert from 'node:assert/strict';
import type { ControlPlane } from '../../test/support/index.ts';
import type { Endpoint } from '../../test/support/kube/api.ts';
import { besideKubectl } from '../beside-kubectl.ts';
import { bigCluster } from '../clusters/big.ts';
import { kubesweep, prepareKubectl } from '../contenders.ts';
import type { Bench } from '../measure.ts';
import type { Contender } from '../race.ts';

/** A big cluster with a little litter: kubesweep beside kubectl and the floor. */
export async function benchPods(plane: ControlPlane, bench: Bench): Promise<void> {
  const { title, litter, stuck, checkLeft } = await bigCluster(plane);
  const ours = (server: Endpoint, dist: string): Contender => ({
    name: 'kubesweep',
    prepare: async () => () => kubesweep(dist, plane.kubeconfig({ server }), 'apply', '--yes'),
    check: () => checkLeft(),
  });
  /** It finds the stuck pods, and is not even asked to delete them. */
  const kubectl = (server: Endpoint): Contender => ({
    name: 'kubectl',
    prepare: () => prepareKubectl(plane, server, { kind: 'pods', selector: 'status.phase=Failed' }),
    check: async ({ stdout }) => {
      assert.deepEqual(terminatingIn(stdout), stuck(), 'kubectl did not show the stuck pods');
      await checkLeft(stuck());
    },
  });

  await besideKubectl(title, { plane, litter }, { ours, kubectl }, bench);
}

function terminatingIn(table: string): string[] {
  const rows = table.split('\n').filter((row) => row.includes('Terminating'));
  return rows.map((row) => row.split(/\s+/, 2).join('/')).toSorted();
}
