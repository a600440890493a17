import assert from 'node:assert/strict';
import type { ControlPlane } from '../../test/support/index.ts';
import { releaseFactory } from '../clusters/helm.ts';
import { range, storedIds } from '../clusters/mould.ts';
import { kubesweep, policyFlags, prepareKubectl } from '../contenders.ts';
import type { Bench } from '../measure.ts';
import { race } from '../race.ts';
import type { Contender } from '../race.ts';

const [RELEASES, REVISIONS, KEPT] = [2000, 20, 10];
const OLD = REVISIONS - KEPT;
/** The records are as old as the benchmark, and one run must take all that kubectl does. */
const POLICY = `{helm: {after: 0s, keep: ${KEPT}}, limits: {maxChanges: ${RELEASES * OLD}}}`;

/**
 * Helm's history, half of it litter: kubesweep beside kubectl. It runs on loopback only, since kubectl deletes one at a time,
 * and from 20 ms away each of its laps would wait for almost seven minutes.
 */
export async function benchHelm(plane: ControlPlane, { dist, rounds, against }: Bench): Promise<void> {
  const add = await releaseFactory(plane, RELEASES, REVISIONS);
  const kept = await add(OLD + 1, REVISIONS);
  const check = async (): Promise<void> =>
    assert.deepEqual(await storedIds(plane, 'Secret'), kept, 'the wrong records are left');
  const flags = ['--only', 'helm', ...policyFlags(POLICY)];
  const ours = (name: string, build: string): Contender => ({
    name,
    prepare: async () => () => kubesweep(build, plane.kubeconfig(), 'apply', '--yes', ...flags),
    check,
  });
  // kubectl cannot find the newest of each release, so it is told which revisions are old.
  const labels = `owner=helm,version in (${range(1, OLD + 1).join()})`;
  const kubectl: Contender = {
    name: 'kubectl',
    prepare: () => prepareKubectl(plane, plane, { kind: 'secrets', selector: 'type=helm.sh/release.v1', labels }),
    check,
  };
  const turns = [ours('kubesweep', dist), against ? ours('the other build', against) : kubectl];
  const title = `${RELEASES} Helm releases of ${REVISIONS} records, of which ${OLD} go: loopback`;
  await race(title, { plane, litter: () => add(1, OLD) }, turns, rounds);
}
