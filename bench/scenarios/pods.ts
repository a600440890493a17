import assert from 'node:assert/strict';
import type { ControlPlane } from '../../test/support/index.ts';
import type { Endpoint } from '../../test/support/kube/api.ts';
import { besideKubectl } from '../beside-kubectl.ts';
import { PodFactory } from '../clusters/pods.ts';
import { kubesweep, prepareKubectl } from '../contenders.ts';
import type { Bench } from '../measure.ts';
import type { Contender } from '../race.ts';

const [RUNNING, EVICTED, STUCK] = [20_000, 1000, 20];

/** A big cluster with a little litter: kubesweep beside kubectl and the floor. */
export async function benchPods(plane: ControlPlane, bench: Bench): Promise<void> {
  const pods = await PodFactory.create(plane, { namespaces: 50, deployments: 10 });
  const running = await pods.add('running', 0, RUNNING);
  let stuck: string[] = [];
  const litter = async (): Promise<void> => {
    stuck = await pods.add('stuck', 0, STUCK);
    await pods.add('evicted', 0, EVICTED);
  };
  const check = async (): Promise<void> => assert.deepEqual(await pods.remaining(), running, 'the wrong pods are left');
  const ours = (server: Endpoint, dist: string): Contender => ({
    name: 'kubesweep',
    prepare: async () => () => kubesweep(dist, plane.kubeconfig({ server }), 'apply', '--yes'),
    check,
  });
  /** It finds the stuck pods, and is not even asked to delete them. */
  const kubectl = (server: Endpoint): Contender => ({
    name: 'kubectl',
    prepare: () => prepareKubectl(plane, server, { kind: 'pods', selector: 'status.phase=Failed' }),
    check: async ({ stdout }) => {
      assert.deepEqual(terminatingIn(stdout), stuck, 'kubectl did not show the stuck pods');
      assert.deepEqual(await pods.remaining(), [...running, ...stuck].toSorted(), 'kubectl left the wrong pods');
    },
  });

  const size = `${(pods.bytesOf('running') / 1000).toFixed(1)} kB`;
  const title = `${RUNNING} running pods of ${size}, ${EVICTED} evicted and ${STUCK} stuck`;
  await besideKubectl(title, { plane, litter }, { ours, kubectl }, bench);
}

function terminatingIn(table: string): string[] {
  const rows = table.split('\n').filter((row) => row.includes('Terminating'));
  return rows.map((row) => row.split(/\s+/, 2).join('/')).toSorted();
}
