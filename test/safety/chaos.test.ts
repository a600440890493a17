import { expect, test } from 'vitest';
import type { Report } from '../../lib/contract/report.ts';
import { faults, idOf, invoke, KEEP, route, runningPod } from '../support/index.ts';
import type { Fault, Hook, KubeObject, ProxiedRequest } from '../support/index.ts';
import { objectPath } from '../support/kube/kinds.ts';
import { useControlPlane, useLocalAws } from '../support/vitest/use.ts';
import { PASSING_FAULTS } from './passing-faults.ts';
import { keyOf, POLICY, randomCluster } from './random-cluster.ts';
import { randomFrom } from './random.ts';
import type { Random } from './random.ts';
import { isDelete, isLease } from './sandbox.ts';

const [plane, aws] = await Promise.all([useControlPlane({ knative: true }), useLocalAws()]);

/** One seed, `17`, or a range, `1-200`. */
function seedsOf(text: string): number[] {
  const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(text) ?? [];
  const length = Number(last) - Number(first) + 1;
  if (!(length > 0)) throw new Error(`KUBESWEEP_CHAOS_SEEDS is "${text}"; give one seed, or a range such as 1-200`);
  return Array.from({ length }, (_, at) => Number(first) + at);
}

/** No retry gets past these. */
const HARD_FAULTS: Fault[] = [
  faults.status(403),
  faults.expired(),
  { reply: { status: 404, headers: { 'content-type': 'text/plain' }, body: 'default backend - 404' } },
];

/** The 2 seconds in which a rollback may go unseen, and time for a busy machine to carry the request. */
const ROLLBACK_WINDOW_MS = 3500;

const pathOf = (object: KubeObject) => objectPath(object.kind, idOf(object));
const isSwept = ({ kind }: KubeObject) => kind === 'Pod' || kind === 'Revision';
const versionOf = (object: KubeObject) => `${keyOf(object)} ${object.metadata.uid}`;

async function present(): Promise<string[]> {
  const of = async (kind: 'Pod' | 'Revision') => (await plane.list(kind)).map((item) => versionOf({ ...item, kind }));
  return [...(await of('Pod')), ...(await of('Revision'))].toSorted();
}

async function sweep(): Promise<Report> {
  const { result, error } = await invoke<Report>('sweep', {}, { env: aws.env });
  if (!result) throw new Error(`The handler gave no report: ${JSON.stringify(error)}`);
  return result;
}

/** People who rescue litter while it is being swept. What they save in time moves to `wanted`. */
function rescuers(random: Random, wanted: KubeObject[], litter: Set<KubeObject>) {
  const unrescued = new Set(litter);
  const deleteSent = new Set<string>();
  const rolledBackAt = new Map<string, number>();
  const save = (object: KubeObject, ...saved: KubeObject[]) => {
    litter.delete(object);
    wanted.push(...saved);
  };

  const mark = async (object: KubeObject) => {
    const { status, body } = await plane.request<KubeObject>('PATCH', pathOf(object), {
      body: { metadata: { labels: KEEP } },
      headers: { 'content-type': 'application/merge-patch+json' },
    });
    // With no grace left, the server was already half-way through the delete.
    if (status !== 200 || body.metadata.deletionGracePeriodSeconds === 0) return;
    save(object, { ...object, metadata: { ...object.metadata, labels: { ...object.metadata.labels, ...KEEP } } });
  };
  const replace = async (object: KubeObject) => {
    const successor = runningPod(idOf(object));
    await plane.seed([successor]);
    save(object, successor);
  };
  const rollBack = async (object: KubeObject) => {
    if (deleteSent.has(pathOf(object))) return;
    const rollback = route(idOf(object), { specTraffic: [object.metadata.name] });
    rolledBackAt.set(pathOf(object), Infinity);
    await plane.seed([rollback]);
    rolledBackAt.set(pathOf(object), Date.now());
    save(object, object, rollback);
  };

  return {
    /** Goes for the very object that a request is about to delete, or else for any. */
    async strike({ path }: ProxiedRequest) {
      const object = [...unrescued].find((each) => pathOf(each) === path) ?? random.pick([...unrescued]);
      if (!unrescued.delete(object)) return;
      await (random.chance(0.4) ? mark : object.kind === 'Pod' ? replace : rollBack)(object);
    },
    /** A delete within the window is told to come back later. One after it goes through, and must never come. */
    guardWindow({ path, time }: ProxiedRequest): Fault | undefined {
      if (time < (rolledBackAt.get(path) ?? 0) + ROLLBACK_WINDOW_MS) return faults.throttle(2);
      deleteSent.add(path);
      return undefined;
    },
  };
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

    const people = rescuers(random, wanted, litter);
    const edits: Promise<void>[] = [];
    const chaos =
      (hardOdds: number): Hook =>
      async (request) => {
        if (random.chance(isDelete(request) ? 0.2 : 0.05)) {
          edits.push(people.strike(request));
          // Half of the edits land before the request does, and the others race it.
          if (random.chance(0.5)) await edits.at(-1);
        }
        const held = isDelete(request) ? people.guardWindow(request) : undefined;
        if (held) return held;
        // A Lease that could not be released would hold up the next sweep for a minute.
        if (!isLease(request) && random.chance(hardOdds)) return random.pick(HARD_FAULTS);
        const url = request.url.replace(/limit=\d+/, `limit=${pageSize}`);
        return { url, ...(random.chance(0.2) && random.pick(PASSING_FAULTS)) };
      };

    let status;
    for (const hardOdds of [0.06, 0.02, 0, 0]) {
      front.hook = chaos(hardOdds);
      const report = await sweep();
      await Promise.all(edits);
      const left = await present();
      expect(expected().filter((each) => !left.includes(each))).toEqual([]);

      const actions = report.clusters.flatMap((each) => each.actions);
      const isLeft = (uid: string) => left.some((each) => each.endsWith(uid));
      expect(actions.filter(({ outcome }) => outcome === 'planned')).toEqual([]);
      expect(actions.filter(({ outcome, uid }) => ['applied', 'gone'].includes(outcome) && isLeft(uid))).toEqual([]);
      ({ status } = report);
      if (status === 'ok') break;
    }
    expect(status).toBe('ok');
    const converged = await present();
    expect(converged).toEqual(expected());

    await plane.reset();
    await plane.seed([wanted, [...litter]]);
    front.hook = undefined;
    expect((await sweep()).status).toBe('ok');
    expect(await present()).toEqual(converged);
  },
);
