import assert from 'node:assert/strict';
import { addRelay } from '../../test/support/aws/relay.ts';
import { builtFile, safeEnvironment, startLocalAws } from '../../test/support/index.ts';
import type { ControlPlane } from '../../test/support/index.ts';
import { startDistance } from '../clusters/distance.ts';
import { PodFactory } from '../clusters/pods.ts';
import { policyFlags } from '../contenders.ts';
import { measure } from '../measure.ts';
import type { Bench } from '../measure.ts';
import { race, runLap } from '../race.ts';
import type { Contender } from '../race.ts';

const [RUNNING, EVICTED, STUCK, AWAY_MS] = [20_000, 1000, 20, 20];

/** The big cluster through its relay, in an account that runs ten invocations at once, beside a direct sweep from as far. */
export async function benchRelay(plane: ControlPlane, { dist, rounds }: Bench): Promise<void> {
  const pods = await PodFactory.create(plane, { namespaces: 50, deployments: 10 });
  const running = await pods.add('running', 0, RUNNING);
  const litter = async (): Promise<void> => {
    await pods.add('stuck', 0, STUCK);
    await pods.add('evicted', 0, EVICTED);
  };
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
      check: async () => assert.deepEqual(await pods.remaining(), running, 'the wrong pods are left'),
    };
  };
  const turns = [sweep('direct', 'direct'), sweep('relayed', 'relay')] as const;
  try {
    await runLap({ plane, litter }, turns[1]);
    const invocations = aws.calls.filter(({ action }) => action === 'Invoke').length;
    const counts = `${invocations} invocations, of which ${aws.lambda.throttled} were throttled`;
    const title = `${RUNNING} running pods and ${EVICTED + STUCK} to remove, ${AWAY_MS} ms away, in ${counts}`;
    await race(title, { plane, litter }, turns, rounds);
  } finally {
    await Promise.all([distance.stop(), aws.stop()]);
  }
}
