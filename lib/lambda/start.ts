import type { Source } from '../config/document.ts';
import { parseEvent } from '../config/event.ts';
import type { LoadedConfig } from '../config/remote.ts';
import type { SweepEvent } from '../contract/event.ts';
import { findInEks } from '../fleet/clusters/discovery.ts';
import { mustHonourMode } from '../fleet/run.ts';
import type { Request, Run } from '../fleet/run.ts';
import { newStamp, startRun } from '../fleet/start.ts';
import type { Invocation } from './invocation.ts';

export interface Started extends Pick<LoadedConfig, 'paused'> {
  run: Run;
  event: SweepEvent;
  parameters: Source[];
}

/** Where its settings name no mode, the Lambda only plans. */
export function requestOf(event: SweepEvent): Request {
  return { ...event, defaultMode: 'plan' };
}

/** Starts the run that an event asks for, by the policy in Parameter Store. */
export async function startFromEvent(input: unknown, invocation: Invocation): Promise<Started> {
  const { session, searchStop, remote, telemetry } = invocation;
  const stamp = newStamp();
  telemetry.setRun(stamp.runId);
  const event = parseEvent(input);
  const { config, parameters, paused } = await remote.load();
  const run = await startRun(config, findInEks(session, searchStop), requestOf(event), stamp);
  mustHonourMode(event, run);
  return { run, event, parameters, paused };
}
