import assert from 'node:assert/strict';
import { OUTCOMES_SUFFIX, outcomesSchema } from '../../lib/store/archive-format.ts';
import type { ControlPlane } from '../../test/support/index.ts';
import { Fleet } from '../clusters/fleet.ts';
import { PodFactory } from '../clusters/pods.ts';
import { ownNamespace } from '../clusters/views.ts';
import { buildsOf } from '../measure.ts';
import type { Bench } from '../measure.ts';
import { inMegabytes, inSeconds, printTable } from '../print.ts';

const CASES = [
  { size: 100, dead: 200, roundTripMs: 250, http2: true },
  { size: 100, dead: 200, roundTripMs: 250, http2: false },
  { size: 1000, dead: 5, roundTripMs: 50, http2: true },
];

/** One invocation applies to a fleet, with a store. Each cluster has pods of its own. */
export async function benchFleetApply(plane: ControlPlane, bench: Bench): Promise<void> {
  const rows: string[][] = [];
  const laps = CASES.flatMap((each) => buildsOf(bench).map(([name, dist]) => ({ ...each, name, dist })));
  for (const { name, dist, dead, ...options } of laps) {
    const { size, roundTripMs, http2 } = options;
    await plane.reset();
    const pods = await PodFactory.create(plane, { namespaces: size, deployments: 1 });
    const running = await pods.add('running', 0, size);
    const litter = await pods.add('evicted', 0, size * dead);
    const run = await Fleet.with(plane, { ...options, view: ownNamespace }, async (fleet) => {
      const swept = await fleet.sweep(dist, 'mode: apply', { hasStore: true });
      assert.equal(archivedAsApplied(fleet.store).size, litter.length, 'outcomes are missing from the archive');
      return swept;
    });
    assert.deepEqual(await pods.remaining(), running, 'the wrong pods are left');
    rows.push([
      name,
      ...[size, dead].map(String),
      `${roundTripMs} ms`,
      http2 ? '2' : '1.1',
      inSeconds(run.seconds),
      inMegabytes(run.memory),
      ...[run.requests, run.connections].map(String),
    ]);
  }
  printTable(
    'An apply to a fleet, with a store: every cluster was ok',
    ['BUILD', 'CLUSTERS', 'DEAD PODS EACH', 'AWAY', 'HTTP', 'TIME', 'PEAK MEMORY', 'MOST REQUESTS', 'MOST CONNECTIONS'],
    rows,
  );
}

/** Their uids. */
function archivedAsApplied(store: ReadonlyMap<string, Buffer>): Set<string> {
  const outcomes = [...store]
    .filter(([key]) => key.endsWith(OUTCOMES_SUFFIX))
    .flatMap(([, body]) => Object.entries(outcomesSchema.parse(JSON.parse(body.toString())).outcomes));
  return new Set(outcomes.filter(([, each]) => each?.outcome === 'applied').map(([uid]) => uid));
}
