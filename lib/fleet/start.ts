import { randomBytes } from 'node:crypto';
import type { Config } from '../config/config.ts';
import { isStoppedByPause, planRun } from './run.ts';
import type { Fleet, Request, Run, RunStamp } from './run.ts';

/** Finds a run's clusters: in EKS, in a kubeconfig, or in what an earlier step of the run found. */
export type FindFleet = (config: Config, request: Request) => Fleet | Promise<Fleet>;

export function newStamp(): RunStamp {
  const startedAt = new Date().toISOString();
  return { runId: `${startedAt.replaceAll(/[-:]|\.\d+/g, '')}-${randomBytes(4).toString('hex')}`, startedAt };
}

/** How every run starts, from the CLI, the handler or a step of the state machine. Throws where it cannot. */
export async function startRun(config: Config, find: FindFleet, request: Request, stamp = newStamp()): Promise<Run> {
  const fleet = isStoppedByPause(config, request) ? { targets: [] } : await find(config, request);
  return planRun(stamp, config, fleet, request);
}
