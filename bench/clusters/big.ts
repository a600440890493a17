import assert from 'node:assert/strict';
import type { ControlPlane } from '../../test/support/index.ts';
import { PodFactory } from './pods.ts';

const [RUNNING, EVICTED, STUCK] = [20_000, 1000, 20];

/** A big cluster with a little litter. */
export async function bigCluster(plane: ControlPlane) {
  const pods = await PodFactory.create(plane, { namespaces: 50, deployments: 10 });
  const running = await pods.add('running', 0, RUNNING);
  let stuck: string[] = [];
  const size = `${(pods.bytesOf('running') / 1000).toFixed(1)} kB`;
  return {
    title: `${RUNNING} running pods of ${size}, ${EVICTED} evicted and ${STUCK} stuck`,
    stuck: (): string[] => stuck,
    litter: async (): Promise<void> => {
      stuck = await pods.add('stuck', 0, STUCK);
      await pods.add('evicted', 0, EVICTED);
    },
    /** Throws unless only the running pods are left, and `besides`. */
    checkLeft: async (besides: readonly string[] = []): Promise<void> =>
      assert.deepEqual(await pods.remaining(), [...running, ...besides].toSorted(), 'the wrong pods are left'),
  };
}
