import assert from 'node:assert/strict';
import { startFaultProxy } from '../../test/support/index.ts';
import type { ControlPlane } from '../../test/support/index.ts';
import type { Endpoint } from '../../test/support/kube/api.ts';
import { PodFactory } from '../clusters/pods.ts';
import { startRelay } from '../clusters/relay.ts';
import { kubesweep, prepareFloor, prepareKubectl } from '../contenders.ts';
import type { Bench } from '../measure.ts';
import { race, runLap } from '../race.ts';
import type { Contender } from '../race.ts';

const [RUNNING, EVICTED, STUCK] = [20_000, 1000, 20];

/** A big cluster with a little litter: kubesweep beside kubectl and the floor. */
export async function benchPods(plane: ControlPlane, { dist, rounds }: Bench): Promise<void> {
  const pods = await PodFactory.create(plane, { namespaces: 50, deployments: 10 });
  const running = await pods.add('running', 0, RUNNING);
  let stuck: string[] = [];
  const litter = async (): Promise<void> => {
    stuck = await pods.add('stuck', 0, STUCK);
    await pods.add('evicted', 0, EVICTED);
  };
  const check = async (): Promise<void> => assert.deepEqual(await pods.remaining(), running, 'the wrong pods are left');
  const ours = (server: Endpoint): Contender => ({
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

  // An untimed lap warms the server, and gives the floor its script.
  const recorder = await startFaultProxy(plane);
  await runLap({ plane, litter }, ours(recorder)).finally(recorder.stop);
  const turns = (server: Endpoint): Contender[] => {
    const floor = { name: 'floor', prepare: () => prepareFloor(plane, server, recorder.requests), check };
    return [ours(server), floor, kubectl(server), floor, ours(server)];
  };

  const size = `${(pods.bytesOf('running') / 1000).toFixed(1)} kB`;
  const title = `${RUNNING} running pods of ${size}, ${EVICTED} evicted and ${STUCK} stuck, in ${recorder.requests.length} requests`;
  await race(`${title}: loopback`, { plane, litter }, turns(plane), rounds);
  const relay = await startRelay(plane, 20);
  const far = { plane, litter, takeBytes: relay.takeBytes };
  await race(`${title}: 20 ms away`, far, turns(relay), rounds).finally(relay.stop);
}

function terminatingIn(table: string): string[] {
  const rows = table.split('\n').filter((row) => row.includes('Terminating'));
  return rows.map((row) => row.split(/\s+/, 2).join('/')).toSorted();
}
