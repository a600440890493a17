import assert from 'node:assert/strict';
import { configuration, idOf, podAutoscaler, revision, route, service } from '../../test/support/index.ts';
import type { ControlPlane, KubeObject } from '../../test/support/index.ts';
import { namespaceOf, range, storedIds } from '../clusters/mould.ts';
import { kubesweep, policyFlags } from '../contenders.ts';
import type { Bench } from '../measure.ts';
import { asRatio, inMegabytes, inSeconds, printTable } from '../print.ts';
import { runLap } from '../race.ts';

const REVISIONS = 10_000;
const CONFIGURATIONS = [500, 50];
const NAMESPACES = 50;
const RETAINED = 10;
const POLICY = `{revisions: {minNonActiveRevisions: ${RETAINED}}, limits: {maxChanges: disabled}}`;

/** Whether a delete costs more where a Configuration has more Revisions. */
export async function benchRevisions(plane: ControlPlane, { dist }: Bench): Promise<void> {
  const flags = ['--only', 'revisions', ...policyFlags(POLICY)];
  const rows: string[][] = [];
  let firstMsEach: number | undefined;
  for (const configurations of CONFIGURATIONS) {
    const families = range(0, configurations).map((at) =>
      family(namespaceOf(at % NAMESPACES), `app${at}`, REVISIONS / configurations),
    );
    const staying = families.flatMap((each) => each.staying).toSorted();
    await plane.reset();
    const { seconds, cpuSeconds, serverSeconds, memory } = await runLap(
      { plane, litter: () => plane.seed(families.map(({ objects }) => objects)) },
      {
        name: 'kubesweep',
        prepare: async () => () => kubesweep(dist, plane.kubeconfig(), 'apply', '--yes', ...flags),
        check: async () =>
          assert.deepEqual(await storedIds(plane, 'Revision'), staying, 'the wrong Revisions are left'),
      },
    );
    const deletes = REVISIONS - staying.length;
    const msEach = (1000 * seconds) / deletes;
    firstMsEach ??= msEach;
    rows.push([
      ...[configurations, deletes].map(String),
      ...[seconds, cpuSeconds, serverSeconds].map(inSeconds),
      inMegabytes(memory),
      `${msEach.toFixed(2)} ms`,
      asRatio(msEach / firstMsEach),
    ]);
  }
  printTable(
    `An apply to ${REVISIONS} Revisions, each with a PodAutoscaler`,
    ['CONFIGURATIONS', 'DELETES', 'TIME', 'OWN CPU', 'SERVER CPU', 'PEAK MEMORY', 'EACH DELETE', 'AGAINST THE FIRST'],
    rows,
  );
}

function family(namespace: string, name: string, size: number): { objects: KubeObject[]; staying: string[] } {
  const names = Array.from({ length: size }, (_, at) => `${name}-${String(at + 1).padStart(5, '0')}`);
  const latest = names.at(-1) ?? '';
  const revisions = names.map((each, at) =>
    revision(`${namespace}/${each}`, { service: name, lastActive: `${100 + size - at}h` }),
  );
  const id = `${namespace}/${name}`;
  return {
    objects: [
      configuration(id, { latestReady: latest, service: name }),
      route(id, { traffic: [latest] }),
      service(id, { traffic: [latest] }),
      ...revisions,
      ...names.map((each) => podAutoscaler(`${namespace}/${each}`)),
    ],
    staying: revisions.slice(-RETAINED - 1).map(idOf),
  };
}
