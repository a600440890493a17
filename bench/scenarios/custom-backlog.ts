import assert from 'node:assert/strict';
import type { ControlPlane } from '../../test/support/index.ts';
import { Fleet } from '../clusters/fleet.ts';
import { storedIds } from '../clusters/mould.ts';
import { storeWidgets, withReplayedWidgets } from '../clusters/widgets.ts';
import type { Bench } from '../measure.ts';
import { asRatio, inMegabytes, inSeconds, printTable } from '../print.ts';

/** The default `maxChanges`. */
const CAP = 5000;
const STORED = 20_000;
const SIZES = [STORED, 200_000, 1_000_000];
const POLICIES = {
  'a rule':
    'rules: [{name: reports, resource: widgets, labels: {audit.example/source: admission}, after: 1d, mode: apply}]',
  expiry: 'expiry: {resources: [widgets]}',
};

/** An add-on has filled etcd. One run must take the oldest, count the rest, and need little more memory for more. */
export async function benchCustomBacklog(plane: ControlPlane, { dist }: Bench): Promise<void> {
  const rows: string[][] = [];
  for (const [name, policy] of Object.entries(POLICIES)) {
    let first: number | undefined;
    for (const size of SIZES) {
      const oldest = new Set(await storeWidgets(plane, STORED, CAP));
      const staying = (await storedIds(plane, 'Widget')).filter((id) => !oldest.has(id));
      const view = withReplayedWidgets(size - STORED);
      const { report, seconds, cpuSeconds, memory } = await Fleet.with(plane, { size: 1, view }, (fleet) =>
        fleet.sweep(dist, `{mode: apply, ${policy}}`, { hasStore: true }),
      );
      assert.deepEqual(await storedIds(plane, 'Widget'), staying, 'the oldest were not the ones that went');
      assert.equal(report.totals.deferred, size - CAP, 'the backlog was not counted');
      first ??= memory;
      rows.push([
        name,
        String(size),
        inSeconds(seconds),
        inSeconds(cpuSeconds),
        inMegabytes(memory),
        asRatio(memory / first),
      ]);
    }
  }
  printTable(
    `A backlog of custom objects under maxChanges: ${CAP}, with a store`,
    ['UNDER', 'OBJECTS', 'TIME', 'OWN CPU', 'PEAK MEMORY', 'AGAINST THE FIRST'],
    rows,
  );
}
