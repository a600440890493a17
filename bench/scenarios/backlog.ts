import assert from 'node:assert/strict';
import { qualifiedName } from '../../lib/kube/objects/meta.ts';
import type { ControlPlane } from '../../test/support/index.ts';
import { Fleet } from '../clusters/fleet.ts';
import { PodFactory } from '../clusters/pods.ts';
import { sharedPages } from '../clusters/views.ts';
import type { Bench } from '../measure.ts';
import { asRatio, inMegabytes, inSeconds, printTable } from '../print.ts';

const CAP = 100;
/** In the order in which the backlog grows. */
const CASES = [
  { size: 1, evicted: 5000 },
  { size: 24, evicted: 15_000 },
  { size: 1, evicted: 50_000 },
];

/** Far more litter than one run may delete, with a store. The clusters of a fleet all show the same pods. */
export async function benchBacklog(plane: ControlPlane, { dist }: Bench): Promise<void> {
  const pods = await PodFactory.create(plane, { namespaces: 50, deployments: 1 });
  const running = await pods.add('running', 0, 100);
  const rows: string[][] = [];
  let [made, left] = [0, 0];
  let firstMemory: number | undefined;
  for (const { size, evicted } of CASES) {
    await pods.add('evicted', made, (made += evicted - left));
    const before = await pods.remaining();
    const { report, seconds, memory } = await Fleet.with(plane, { size, view: sharedPages(plane) }, (fleet) =>
      fleet.sweep(dist, `{mode: apply, limits: {maxChanges: ${CAP}}}`, { hasStore: true }),
    );

    for (const { totals } of report.clusters) {
      // A pod that another cluster took first is gone, or changed while it goes.
      assert.equal(totals.applied + totals.gone + totals.changed, CAP, 'a cluster did not use up its cap');
      assert.equal(totals.deferred, evicted - CAP, 'a cluster did not see its whole backlog');
    }
    const actions = report.clusters.flatMap((cluster) => cluster.actions);
    const applied = new Set(actions.filter(({ outcome }) => outcome === 'applied').map(qualifiedName));
    const staying = before.filter((id) => !applied.has(id));
    assert.deepEqual(await pods.remaining(), staying, 'the wrong pods are left');
    assert.ok(!running.some((id) => applied.has(id)), 'a running pod was deleted');

    left = staying.length - running.length;
    firstMemory ??= memory;
    rows.push([String(size), String(evicted), inSeconds(seconds), inMegabytes(memory), asRatio(memory / firstMemory)]);
  }
  printTable(
    `A backlog under maxChanges: ${CAP}, with a store`,
    ['CLUSTERS', 'EVICTED PODS EACH', 'TIME', 'PEAK MEMORY', 'AGAINST THE FIRST'],
    rows,
  );
}
