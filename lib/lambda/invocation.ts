import { AwsSession } from '../aws/session.ts';
import { abortAfter, anyOf } from '../base/abort.ts';
import { SECOND } from '../base/duration.ts';
import { Failure } from '../base/errors.ts';
import { OutOfTime } from '../base/stop.ts';
import { flag } from '../base/values.ts';
import { prefixFrom } from '../config/parameters.ts';
import { RemoteConfig } from '../config/remote.ts';
import type { LambdaContext } from '../contract/event.ts';
import { topicsFrom } from '../fleet/alerts/topics.ts';
import type { FleetOptions } from '../fleet/sweep-fleet.ts';
import { openStore } from '../store/open.ts';
import { Telemetry } from './telemetry.ts';

/** What one Lambda invocation works with. Nothing in it is kept for the next. */
export interface Invocation {
  /** For finding the fleet. It ends with the sweeps, and so leaves time to report. */
  session: AwsSession;
  /** A region that has not answered by then must leave time to sweep the others. */
  searchStop: AbortSignal;
  /** How long a change of a parameter waits for another to follow it. */
  quietMs: number;
  remote: RemoteConfig;
  telemetry: Telemetry;
  options: FleetOptions;
}

const LONGEST_INVOCATION_MS = 900 * SECOND;
const LONGEST_QUIET_MS = 10 * SECOND;
/** About 30 MB. */
const MOST_ACTIONS = 50_000;

/** Runs a handler's work. What it throws is logged and counted first. */
export async function withInvocation<T>(
  context: LambdaContext | undefined,
  work: (invocation: Invocation) => Promise<T>,
): Promise<T> {
  const { env } = process;
  const telemetry = new Telemetry({
    stack: env.KUBESWEEP_STACK || 'kubesweep',
    requestId: context?.awsRequestId ?? 'none',
    perCluster: flag.safeParse(env.KUBESWEEP_CLUSTER_METRICS).data ?? false,
  });
  const remainingMs = context?.getRemainingTimeInMillis() ?? LONGEST_INVOCATION_MS;
  const { searchStop, stop, cutoff, stopsAt, graceMs } = deadlines(remainingMs);
  const [session, windUp] = [new AwsSession(stop), new AwsSession(cutoff)];
  try {
    const prefix = prefixFrom(env);
    const remote = new RemoteConfig(session, prefix);
    const store = env.KUBESWEEP_STORE ? await openStore(env.KUBESWEEP_STORE, windUp) : undefined;
    const options: FleetOptions = {
      prefix,
      operator: context?.functionName ?? 'kubesweep',
      stop,
      stopsAt,
      graceMs,
      store,
      topics: topicsFrom(env, windUp, { store: store?.location, prefix, policy: ['--ssm', prefix] }),
      mostActions: MOST_ACTIONS,
      onSettled: (cluster, action) => telemetry.change(cluster, action()),
      onSwept: (result) => telemetry.cluster(result),
    };
    const quietMs = Math.min(remainingMs / 10, LONGEST_QUIET_MS);
    return await work({ session, searchStop, quietMs, remote, telemetry, options });
  } catch (error) {
    telemetry.couldNotStart(error);
    // Lambda shows only the message.
    throw error instanceof Failure && error.hint ? new Failure(`${error.message}. ${error.hint}`) : error;
  } finally {
    session.close();
    windUp.close();
  }
}

type Deadlines = Record<'searchStop' | 'stop' | 'cutoff', AbortSignal> & Record<'stopsAt' | 'graceMs', number>;

/** Sweeping stops early enough for writes in flight to end, and for status, alert and report to be stored. */
function deadlines(remainingMs: number): Deadlines {
  const reserveMs = Math.min(Math.max(remainingMs / 10, 6 * SECOND), remainingMs / 2, 30 * SECOND);
  const reason = new OutOfTime("Lambda's deadline is near", {
    hint: 'The next run goes on with the rest. If it never catches up, raise the timeout, or deploy with engine=stepfunctions.',
  });
  return {
    searchStop: anyOf(
      abortAfter((remainingMs - reserveMs) / 2, new Failure('AWS did not answer in time', { kind: 'unreachable' })),
    ),
    stop: anyOf(abortAfter(remainingMs - reserveMs, reason)),
    cutoff: anyOf(abortAfter(remainingMs - reserveMs / 5, reason)),
    stopsAt: performance.now() + remainingMs - reserveMs,
    graceMs: reserveMs / 5,
  };
}
