import { abortAfter, untilAborted } from '../base/abort.ts';
import { SECOND } from '../base/duration.ts';
import { Failure } from '../base/errors.ts';
import type { Config } from '../config/config.ts';
import { parseEvent, triggerOf } from '../config/event.ts';
import type { Trigger } from '../config/event.ts';
import { parseParameters } from '../config/parameters.ts';
import type { LoadedConfig, StoredSource } from '../config/remote.ts';
import { verified } from '../config/verify.ts';
import type { SweepEvent } from '../contract/event.ts';
import { findInEks } from '../fleet/clusters/discovery.ts';
import { mustHonourMode } from '../fleet/run.ts';
import type { Request, Run, RunStamp } from '../fleet/run.ts';
import { newStamp, startRun } from '../fleet/start.ts';
import { earlierPlan, laterChange } from './burst.ts';
import type { Invocation } from './invocation.ts';

const LONGEST_ASKING_MS = 20 * SECOND;

/** An event, and the parameters that hold for it. */
export interface Received {
  stamp: RunStamp;
  event: SweepEvent;
  trigger: Trigger;
  parameters: StoredSource[];
  /** When they were asked for, by `performance.now()`. */
  readAt: number;
  /** Why no run is to start, if another does its work. */
  skipped?: string | undefined;
}

export interface Started extends Pick<LoadedConfig, 'paused'> {
  run: Run;
  config: Config;
}

/** Where its settings name no mode, the Lambda only plans. */
export function requestOf(event: SweepEvent): Request {
  return { ...event, defaultMode: 'plan', isOutsideVpcs: process.env.KUBESWEEP_IN_VPC === 'false' };
}

export async function receive(input: unknown, invocation: Invocation): Promise<Received> {
  const { remote, telemetry, quietMs, options } = invocation;
  const stamp = newStamp();
  const { runId } = stamp;
  telemetry.setRun(runId);
  const [event, trigger] = [parseEvent(input), triggerOf(input)];
  const store = trigger.kind === 'parameterChange' ? options.store : undefined;
  // Where the store cannot tell, one plan too many is better than none.
  const ask = (question: Promise<string | undefined>): Promise<string | undefined> =>
    untilAborted(question, abortAfter(LONGEST_ASKING_MS, new Failure('the store did not answer in time'))).catch(
      (error: unknown) => {
        telemetry.warn(Failure.within('other runs may plan this change too', error));
        return undefined;
      },
    );

  const later = store && (await ask(laterChange(store, runId, quietMs, options.stop)));
  const readAt = performance.now();
  const parameters = later ? [] : await remote.read();
  const planner = later ?? (store && (await ask(earlierPlan(store, { runId, eventId: trigger.id }, parameters))));
  return { stamp, event, trigger, parameters, readAt, skipped: planner && `this change is left to run ${planner}` };
}

/** Starts the run that an event asks for. */
export async function start({ stamp, event, parameters, readAt }: Received, invocation: Invocation): Promise<Started> {
  const { session, searchStop, remote } = invocation;
  const config = await verified(parseParameters(remote.prefix, parameters, { now: Date.parse(stamp.startedAt) }));
  const run = await startRun(config, findInEks(session, searchStop), requestOf(event), stamp);
  mustHonourMode(event, run);
  return { run, config, paused: remote.watchPaused(config.paused ? undefined : readAt) };
}
