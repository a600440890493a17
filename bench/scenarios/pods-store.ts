import { tempDir } from '../../test/support/index.ts';
import type { ControlPlane } from '../../test/support/index.ts';
import { bigCluster } from '../clusters/big.ts';
import { kubesweep } from '../contenders.ts';
import type { Bench } from '../measure.ts';
import { race } from '../race.ts';
import type { Contender } from '../race.ts';

/** What a store costs in the big cluster: beside a sweep without one, and beside another build's with one. */
export async function benchPodsWithStore(plane: ControlPlane, { dist, rounds, against }: Bench): Promise<void> {
  const { title, litter, checkLeft } = await bigCluster(plane);
  const sweep = (name: string, build: string, hasStore: boolean): Contender => ({
    name,
    prepare: async () => () =>
      kubesweep(build, plane.kubeconfig(), 'apply', '--yes', ...(hasStore ? ['--store', tempDir('store')] : [])),
    check: () => checkLeft(),
  });
  const turns = [
    sweep('with a store', dist, true),
    sweep('without', dist, false),
    ...(against ? [sweep('the other build, with a store', against, true)] : []),
  ];
  await race(`${title}: loopback`, { plane, litter }, turns, rounds);
}
