import assert from 'node:assert/strict';
import { qualifiedName } from '../../lib/kube/objects/meta.ts';
import type { ControlPlane } from '../../test/support/index.ts';
import { Fleet } from '../clusters/fleet.ts';
import type { FleetRun } from '../clusters/fleet.ts';
import { PodFactory } from '../clusters/pods.ts';
import { sharedPages } from '../clusters/views.ts';
import { repeat } from '../measure.ts';
import type { Bench } from '../measure.ts';
import { asRatio, inMegabytes, inSeconds, median, printTable, withSpread } from '../print.ts';

const CAP = 100;
/** In the order in which the backlog grows. */
const CASES = [
  { size: 1, evicted: 5000 },
  { size: 24, evicted: 15_000 },
  { size: 1, evicted: 50_000 },
];

/** Far more litter than one run may delete, with a store. The clusters of a fleet all show the same pods. */
export async function benchBacklog(plane: ControlPlane, { dist, rounds }: Bench): Promise<void> {
  const pods = await PodFactory.create(plane, { namespaces: 50, deployments: 1 });
  const running = await pods.add('running', 0, 100);
  let [made, left] = [0, 0];
  const sweep = async ({ size, evicted }: (typeof CASES)[number]): Promise<FleetRun> => {
    await pods.add('evicted', made, (made += evicted - left));
    const before = await pods.remaining();
    const run = await Fleet.with(plane, { size, view: sharedPages(plane) }, (fleet) =>
      fleet.sweep(dist, `{mode: apply, limits: {maxChanges: ${CAP}}}`, { hasStore: true }),
    );
    const { report } = run;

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
    return run;
  };

  const rows: string[][] = [];
  let first: number | undefined;
  for (const each of CASES) {
    const runs = await repeat(each.size === 1 ? rounds : 1, () => sweep(each));
    const memories = runs.map(({ memory }) => memory);
    const against = (first ??= median(memories));
    rows.push([
      ...[each.size, each.evicted, runs.length].map(String),
      inSeconds(median(runs.map(({ seconds }) => seconds))),
      inMegabytes(Math.max(...memories)),
      withSpread(
        memories.map((memory) => memory / against),
        asRatio,
      ),
    ]);
  }
  printTable(
    `A backlog under maxChanges: ${CAP}, with a store`,
    ['CLUSTERS', 'EVICTED PODS EACH', 'RUNS', 'TIME', 'PEAK MEMORY', 'AGAINST THE FIRST'],
    rows,
  );
}
