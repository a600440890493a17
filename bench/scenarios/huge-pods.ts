import assert from 'node:assert/strict';
import type { ControlPlane } from '../../test/support/index.ts';
import { Fleet } from '../clusters/fleet.ts';
import { PodFactory } from '../clusters/pods.ts';
import type { Bench } from '../measure.ts';
import { inMegabytes, inSeconds, printTable } from '../print.ts';

const HUGE = 520;

/** Evicted pods so large that a page of the usual length would not fit in memory. */
export async function benchHugePods(plane: ControlPlane, { dist }: Bench): Promise<void> {
  const pods = await PodFactory.create(plane, { namespaces: 1, deployments: 1 });
  const running = await pods.add('running', 0, 100);
  await pods.add('huge', 0, HUGE);
  const { seconds, memory } = await Fleet.with(plane, { size: 1 }, (fleet) =>
    fleet.sweep(dist, 'mode: apply', { hasStore: true }),
  );
  assert.deepEqual(await pods.remaining(), running, 'the wrong pods are left');
  printTable(
    'Huge pods, with a store',
    ['EVICTED PODS', 'SIZE OF EACH', 'TIME', 'PEAK MEMORY'],
    [[String(HUGE), `${(pods.bytesOf('huge') / 1000).toFixed(0)} kB`, inSeconds(seconds), inMegabytes(memory)]],
  );
}
