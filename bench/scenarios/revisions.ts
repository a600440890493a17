import assert from 'node:assert/strict';
import { configuration, idOf, podAutoscaler, revision, route, service } from '../../test/support/index.ts';
import type { ControlPlane, KubeObject } from '../../test/support/index.ts';
import { namespaceOf, range, storedIds } from '../clusters/mould.ts';
import { kubesweep, policyFlags } from '../contenders.ts';
import type { Bench } from '../measure.ts';
import { asRatio, inMegabytes, inSeconds, median, printTable, withSpread } from '../print.ts';
import { runLap } from '../race.ts';

const REVISIONS = 10_000;
const CONFIGURATIONS = [500, 50];
const NAMESPACES = 50;
const RETAINED = 10;
const POLICY = `{revisions: {minNonActiveRevisions: ${RETAINED}}, limits: {maxChanges: disabled}}`;

type Lap = Record<'deletes' | 'seconds' | 'cpuSeconds' | 'serverSeconds' | 'memory' | 'msEach', number>;

/** Whether a delete costs more where a Configuration has more Revisions. */
export async function benchRevisions(plane: ControlPlane, { dist, rounds }: Bench): Promise<void> {
  const laps: Lap[][] = CONFIGURATIONS.map(() => []);
  for (let round = 0; round < rounds; round += 1) {
    for (const [at, configurations] of CONFIGURATIONS.entries())
      laps[at]?.push(await applyTo(plane, dist, configurations));
  }
  const rows = laps.map((own, at) => {
    const all = (key: keyof Lap): number[] => own.map((lap) => lap[key]);
    const ratios = own.map(({ msEach }, round) => msEach / (laps[0]?.[round]?.msEach ?? Number.NaN));
    return [
      ...[CONFIGURATIONS[at], median(all('deletes'))].map(String),
      ...(['seconds', 'cpuSeconds', 'serverSeconds'] as const).map((key) => inSeconds(median(all(key)))),
      inMegabytes(Math.max(...all('memory'))),
      `${median(all('msEach')).toFixed(2)} ms`,
      at === 0 ? '' : withSpread(ratios, asRatio),
    ];
  });
  printTable(
    `An apply to ${REVISIONS} Revisions, each with a PodAutoscaler, ${rounds} times`,
    ['CONFIGURATIONS', 'DELETES', 'TIME', 'OWN CPU', 'SERVER CPU', 'PEAK MEMORY', 'EACH DELETE', 'AGAINST THE FIRST'],
    rows,
  );
}

async function applyTo(plane: ControlPlane, dist: string, configurations: number): Promise<Lap> {
  const flags = ['--only', 'revisions', ...policyFlags(POLICY)];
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
      check: async () => assert.deepEqual(await storedIds(plane, 'Revision'), staying, 'the wrong Revisions are left'),
    },
  );
  const deletes = REVISIONS - staying.length;
  return { deletes, seconds, cpuSeconds, serverSeconds, memory, msEach: (1000 * seconds) / deletes };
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
