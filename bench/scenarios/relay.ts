import { addRelay } from '../../test/support/aws/relay.ts';
import { builtFile, safeEnvironment, startLocalAws } from '../../test/support/index.ts';
import type { ControlPlane } from '../../test/support/index.ts';
import { bigCluster } from '../clusters/big.ts';
import { startDistance } from '../clusters/distance.ts';
import { policyFlags } from '../contenders.ts';
import { measure } from '../measure.ts';
import type { Bench } from '../measure.ts';
import { race, runLap } from '../race.ts';
import type { Contender } from '../race.ts';

const AWAY_MS = 20;

/** The big cluster through its relay, in an account that runs ten invocations at once, beside a direct sweep from as far. */
export async function benchRelay(plane: ControlPlane, { dist, rounds }: Bench): Promise<void> {
  const { title, litter, checkLeft } = await bigCluster(plane);
  const aws = await startLocalAws();
  const [direct, relayed] = [await aws.eks.add('direct', plane), await aws.eks.add('relayed', plane)];
  const distance = await startDistance(direct.front, AWAY_MS);
  direct.endpoint = distance.url;
  addRelay(aws, relayed, { file: builtFile('relay', dist) });
  aws.lambda.latencyMs = AWAY_MS;

  const env = await safeEnvironment(aws.env);
  const sweep = (cluster: string, via: string): Contender => {
    const args = [builtFile('cli', dist), 'apply', '--yes', '--cluster', cluster, ...policyFlags(`via: ${via}`)];
    return {
      name: via,
      prepare: async () => () => measure(process.execPath, args, env),
      check: () => checkLeft(),
    };
  };
  const turns = [sweep('direct', 'direct'), sweep('relayed', 'relay')] as const;
  try {
    await runLap({ plane, litter }, turns[1]);
    const invocations = aws.calls.filter(({ action }) => action === 'Invoke').length;
    const counts = `${invocations} invocations, of which ${aws.lambda.throttled} were throttled`;
    await race(`${title}: ${AWAY_MS} ms away, in ${counts}`, { plane, litter }, turns, rounds);
  } finally {
    await Promise.all([distance.stop(), aws.stop()]);
  }
}
