import assert from 'node:assert/strict';
import { qualifiedName } from '../../lib/kube/objects/meta.ts';
import { configuration, podAutoscaler, revision, route, service } from '../../test/support/index.ts';
import type { ControlPlane } from '../../test/support/index.ts';
import { Fleet } from '../clusters/fleet.ts';
import type { FleetRun } from '../clusters/fleet.ts';
import { namespaceOf } from '../clusters/mould.ts';
import { PodFactory } from '../clusters/pods.ts';
import { buildsOf, repeat } from '../measure.ts';
import type { Bench } from '../measure.ts';
import { asRatio, inMegabytes, inSeconds, median, printTable, withSpread } from '../print.ts';

const SIZES = [1, 1000];
const POLICY = 'revisions: {minNonActiveRevisions: 0}';

/** One invocation plans a fleet of small clusters with Knative, which all hold the same objects. */
export async function benchFleetPlan(plane: ControlPlane, bench: Bench): Promise<void> {
  const { rounds } = bench;
  const pods = await PodFactory.create(plane, { namespaces: 1, deployments: 1 });
  await pods.add('running', 0, 20);
  const web = `${namespaceOf(0)}/web`;
  const litter = [...(await pods.add('evicted', 0, 2)), `${web}-00001`].toSorted();
  await plane.seed([
    [revision(`${web}-00001`), revision(`${web}-00002`), podAutoscaler(`${web}-00002`)],
    [configuration(web, { latestReady: 'web-00002' }), route(web, { traffic: ['web-00002'] }), service(web)],
  ]);
  const plan = async (fleet: Fleet, dist: string): Promise<FleetRun> => {
    const run = await fleet.sweep(dist, POLICY);
    for (const { actions } of run.report.clusters) {
      assert.deepEqual(actions.map(qualifiedName).toSorted(), litter, 'the wrong objects were planned');
    }
    return run;
  };

  const rows: string[][] = [];
  let one: number | undefined;
  for (const size of SIZES) {
    const options = { size, roundTripMs: 50, hasLeases: false };
    const builds = buildsOf(bench).map(([name, dist]) => ({ name, dist, runs: [] as FleetRun[] }));
    await Fleet.with(plane, options, (fleet) =>
      repeat(rounds, async () => {
        for (const { dist, runs } of builds) runs.push(await plan(fleet, dist));
      }),
    );
    for (const { name, runs } of builds) {
      const all = (key: Exclude<keyof FleetRun, 'report'>): number[] => runs.map((run) => run[key]);
      const single = (one ??= median(all('seconds')));
      rows.push([
        name,
        String(size),
        `${median(all('coldStartMs')).toFixed(0)} ms`,
        withSpread(all('seconds'), inSeconds),
        withSpread(
          all('seconds').map((seconds) => seconds / single),
          asRatio,
        ),
        ...(['cpuSeconds', 'frontSeconds', 'serverSeconds'] as const).map((key) => inSeconds(median(all(key)))),
        inMegabytes(Math.max(...all('memory'))),
        String(Math.max(...all('requests'))),
        String(Math.max(...all('connections'))),
      ]);
    }
  }
  printTable(
    `A plan of small clusters with Knative, 50 ms away, ${rounds} times`,
    [
      'BUILD',
      'CLUSTERS',
      'COLD START',
      'TIME',
      'AGAINST ONE',
      'OWN CPU',
      'FRONTS CPU',
      'SERVER CPU',
      'PEAK MEMORY',
      'MOST REQUESTS',
      'MOST CONNECTIONS',
    ],
    rows,
  );
}
