import assert from 'node:assert/strict';
import type { Survey } from '../../lib/contract/survey.ts';
import { startFaultProxy } from '../../test/support/index.ts';
import type { ControlPlane } from '../../test/support/index.ts';
import { storeWidgets, withReplayedWidgets } from '../clusters/widgets.ts';
import { kubesweep, policyFlags } from '../contenders.ts';
import type { Bench } from '../measure.ts';
import { inMegabytes, inSeconds, printTable } from '../print.ts';

const STORED = 20_000;
const SIZES = [STORED, 1_000_000];
const POLICY = 'rules: [{name: reports, resource: widgets, labels: {audit.example/source: admission}, after: 1d}]';

/** A survey decides on every object of a backlog, and must hold none of them. */
export async function benchSurvey(plane: ControlPlane, { dist }: Bench): Promise<void> {
  await storeWidgets(plane, STORED, 0);
  const rows: string[][] = [];
  for (const size of SIZES) {
    const server = await startFaultProxy(plane, { hook: withReplayedWidgets(size - STORED)('') });
    const flags = ['-o', 'json', ...policyFlags(POLICY)];
    const measured = await kubesweep(dist, plane.kubeconfig({ server }), 'survey', ...flags).finally(server.stop);
    const { litter } = (JSON.parse(measured.stdout) as Survey).clusters[0] ?? {};
    assert.equal(litter?.find(({ collector }) => collector === 'rules')?.count, size, 'the backlog was not counted');
    rows.push([
      String(size),
      inSeconds(measured.seconds),
      inSeconds(measured.cpuSeconds),
      inMegabytes(measured.memory),
    ]);
  }
  printTable('A survey of custom objects that a rule selects', ['OBJECTS', 'TIME', 'OWN CPU', 'PEAK MEMORY'], rows);
}
