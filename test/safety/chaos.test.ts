import { expect, test } from 'vitest';
import type { Report } from '../../lib/contract/report.ts';
import { invoke } from '../support/index.ts';
import type { Hook, KubeObject } from '../support/index.ts';
import { useControlPlane, useLocalAws } from '../support/vitest/use.ts';
import { keyOf, POLICY, randomCluster, SWEPT_KINDS } from './random-cluster.ts';
import { randomFrom } from './random.ts';
import { rescuers, RESCUES } from './rescuers.ts';
import { saboteur } from './saboteur.ts';
import { isDelete } from './sandbox.ts';

// A collector joins in through random-cluster.ts, and any new way to save its objects through RESCUES.

const [plane, aws] = await Promise.all([useControlPlane({ knative: true }), useLocalAws()]);

/** One seed, `17`, or a range, `1-200`. */
function seedsOf(text: string): number[] {
  const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(text) ?? [];
  const length = Number(last) - Number(first) + 1;
  if (!(length > 0)) throw new Error(`KUBESWEEP_CHAOS_SEEDS is "${text}"; give one seed, or a range such as 1-200`);
  return Array.from({ length }, (_, at) => Number(first) + at);
}

const MOST_STORMY_SWEEPS = 20;

const isSwept = ({ kind }: KubeObject) => SWEPT_KINDS.some((each) => each === kind);
const versionOf = (object: KubeObject) => `${keyOf(object)} ${object.metadata.uid}`;

async function present(): Promise<string[]> {
  const lists = SWEPT_KINDS.map(async (kind) => (await plane.list(kind)).map((item) => versionOf({ ...item, kind })));
  return (await Promise.all(lists)).flat().toSorted();
}

async function sweep(): Promise<Report> {
  const { result, error } = await invoke<Report>('sweep', {}, { env: aws.env });
  if (!result) throw new Error(`The handler gave no report: ${JSON.stringify(error)}`);
  return result;
}

test.for(seedsOf(process.env.KUBESWEEP_CHAOS_SEEDS || '1-3'))(
  'seed %i: nothing wanted is lost, no report lies, and sweeps converge on the fault-free result',
  async (seed) => {
    const random = randomFrom(`chaos ${seed}`);
    const cluster = randomCluster(random);
    const wanted: KubeObject[] = cluster.wanted;
    const litter = new Set<KubeObject>(cluster.litter);
    const expected = () => wanted.filter(isSwept).map(versionOf).toSorted();
    const limits = { concurrency: random.pick([2, 4, 16]), changesPerSecond: random.pick(['disabled', 50]) };
    const pageSize = random.pick([7, 20, 500]);
    aws.ssm.put('/kubesweep/policy', JSON.stringify({ ...POLICY, limits }));
    await plane.seed([wanted, cluster.litter]);
    const { front } = await aws.eks.add('prod', plane);

    const people = rescuers(plane, random, wanted, litter);
    const network = saboteur(random);
    const chaos =
      (hardOdds: number): Hook =>
      async (request) => {
        if (random.chance(isDelete(request) ? 0.2 : 0.05)) await people.strike(request);
        const held = isDelete(request) ? await people.beforeDelete(request) : undefined;
        const url = request.url.replace(/limit=\d+/, `limit=${pageSize}`);
        return held ?? { url, ...network.strike(request, hardOdds) };
      };

    const chosen = new Set<string | undefined>();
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
      for (const { uid } of actions) chosen.add(uid);
      const overlooked = report.status === 'ok' ? left.filter((each) => !expected().includes(each)) : [];
      expect(overlooked).toEqual([]);
      return report.status;
    };

    for (let sweeps = 0; network.unmet().length > 0 && sweeps < MOST_STORMY_SWEEPS; sweeps += 1)
      await checkedSweep(0.06);
    expect(network.unmet()).toEqual([]);
    // A busy machine may leave a sweep partial even now.
    let status = await checkedSweep(0);
    if (status !== 'ok') status = await checkedSweep(0);
    expect(status).toBe('ok');

    // Each kind of rescue saved an object that a sweep had already chosen.
    const inTheNickOfTime = people.saved.filter(({ uid }) => chosen.has(uid)).map(({ by }) => by);
    expect(new Set(inTheNickOfTime)).toEqual(new Set(RESCUES.map(({ name }) => name)));

    const converged = await present();
    await plane.reset();
    await plane.seed([wanted, [...litter]]);
    front.hook = undefined;
    expect((await sweep()).status).toBe('ok');
    expect(await present()).toEqual(converged);
  },
);
