import { expect, test } from 'vitest';
import { COLLECTOR_NAMES } from '../../../lib/collectors/index.ts';
import type { Action, Report } from '../../../lib/contract/report.ts';
import { idOf, invoke } from '../../support/index.ts';
import type { Hook, Kind, KubeObject } from '../../support/index.ts';
import { useControlPlane, useLocalAws } from '../../support/vitest/use.ts';
import { randomFrom } from '../random.ts';
import { isStanding, randomCluster, SWEPT_KINDS } from './random-cluster.ts';
import { rescuers, rescuesOf, targetOf } from './rescuers.ts';
import { saboteur } from './saboteur.ts';
import { POLICY } from './sorts.ts';

// A collector joins in through sorts.ts, and any new way to save its objects through rescues.ts.

const [plane, aws] = await Promise.all([useControlPlane({ knative: true, addOns: true }), useLocalAws()]);

/** One seed, `17`, or a range, `1-200`. */
function seedsOf(text: string): number[] {
  const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(text) ?? [];
  const length = Number(last) - Number(first) + 1;
  if (!(length > 0)) throw new Error(`KUBESWEEP_CHAOS_SEEDS is "${text}"; give one seed, or a range such as 1-200`);
  return Array.from({ length }, (_, at) => Number(first) + at);
}

const MOST_STORMY_SWEEPS = 20;

const isSwept = ({ kind }: KubeObject) => SWEPT_KINDS.some((each) => each === kind);
const versionOf = (object: KubeObject) => `${object.kind} ${idOf(object)} ${object.metadata.uid}`;

async function objectsOf(kind: Kind): Promise<KubeObject[]> {
  return (await plane.list(kind)).map((item) => ({ ...item, kind }));
}

async function present(): Promise<string[]> {
  return (await Promise.all(SWEPT_KINDS.map(objectsOf))).flat().filter(isStanding).map(versionOf).toSorted();
}

async function sweep(): Promise<Report> {
  const { result, error } = await invoke<Report>('sweep', {}, { env: aws.env });
  if (!result) throw new Error(`The handler gave no report: ${JSON.stringify(error)}`);
  return result;
}

test.for(seedsOf(process.env.KUBESWEEP_CHAOS_SEEDS || '1-2'))(
  'seed %i: nothing wanted is lost, no report lies, and sweeps converge on the fault-free result',
  { timeout: 300_000 },
  async (seed) => {
    const random = randomFrom(`chaos ${seed}`);
    const cluster = randomCluster(random, (sort) => rescuesOf(sort).length + 1);
    const { wanted } = cluster;
    const litter = new Set(cluster.litter);
    const systemNamespaces = await objectsOf('Namespace');
    const seedCluster = () => plane.seed([wanted, [...litter].map(({ object }) => object)]);
    const expected = () => [...systemNamespaces, ...wanted].filter(isSwept).map(versionOf);
    const limits = { concurrency: random.pick([2, 4, 16]), changesPerSecond: random.pick(['disabled', 50]) };
    const pageSize = random.pick([7, 20, 500]);
    aws.ssm.put('/kubesweep/policy', JSON.stringify({ ...POLICY, limits }));
    await seedCluster();
    const { front } = await aws.eks.add('prod', plane);

    const people = rescuers(plane, random, wanted, litter);
    const network = saboteur(random);
    const chaos =
      (hardOdds: number): Hook =>
      async (request) => {
        const target = targetOf(request);
        if (random.chance(target ? 0.15 : 0.005)) await people.strike(request);
        const held = target ? await people.beforeWrite(target, request.time) : undefined;
        return held ?? { pageSize, ...network.strike(request, hardOdds) };
      };

    const reported: Action[] = [];
    const checkedSweep = async (hardOdds: number) => {
      front.reset();
      front.hook = chaos(hardOdds);
      const report = await sweep();
      await people.settled();
      network.review(front.requests);
      const left = await present();
      expect(expected().filter((each) => !left.includes(each))).toEqual([]);

      const actions = report.clusters.flatMap((each) => each.actions);
      const isLeft = (uid: string) => left.some((each) => each.endsWith(uid));
      expect(actions.filter(({ outcome }) => outcome === 'planned')).toEqual([]);
      expect(actions.filter(({ outcome, uid }) => ['applied', 'gone'].includes(outcome) && isLeft(uid))).toEqual([]);
      reported.push(...actions);
      const overlooked = report.status === 'ok' ? left.filter((each) => !expected().includes(each)) : [];
      expect(overlooked).toEqual([]);
      return report;
    };

    for (let sweeps = 0; network.unmet().length > 0 && sweeps < MOST_STORMY_SWEEPS; sweeps += 1)
      await checkedSweep(0.06);
    expect(network.unmet()).toEqual([]);
    // A busy machine may leave a sweep partial even now.
    let calm = await checkedSweep(0);
    if (calm.status !== 'ok') calm = await checkedSweep(0);
    expect(calm.clusters.flatMap(({ errors }) => errors)).toEqual([]);
    expect(calm.status).toBe('ok');

    // Every rescue came between a sweep's choice and its write, and every collector took what nobody rescued.
    expect(people.missed()).toEqual([]);
    const takers = people.abandoned.map(
      ({ object }) => reported.find(({ uid }) => uid === object.metadata.uid)?.policy,
    );
    expect(new Set(takers)).toEqual(new Set(COLLECTOR_NAMES));

    const converged = await present();
    await plane.reset();
    await seedCluster();
    front.hook = undefined;
    expect((await sweep()).status).toBe('ok');
    expect(await present()).toEqual(converged);
  },
);
