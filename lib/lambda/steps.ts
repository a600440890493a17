import pLimit from 'p-limit';
import * as z from 'zod';
import { advice, command } from '../base/advice.ts';
import { HOUR } from '../base/duration.ts';
import { Failure, InputError, messageOf, problemOf } from '../base/errors.ts';
import type { Problem } from '../base/problem.ts';
import { parseParameters } from '../config/parameters.ts';
import { clusterId } from '../contract/cluster.ts';
import { noTotals } from '../contract/report.ts';
import type { DiscoverOutput, SummarizeOutput, WorkerOutput } from '../contract/steps.ts';
import { foundBefore } from '../fleet/clusters/discovery.ts';
import { limitActions } from '../fleet/report-size.ts';
import { asksForLess } from '../fleet/run.ts';
import type { Run } from '../fleet/run.ts';
import { startRun } from '../fleet/start.ts';
import { closeRun, openRun, runSweep } from '../fleet/sweep-fleet.ts';
import { readJson } from '../store/json.ts';
import { reportKey } from '../store/reports.ts';
import { parseStoreLocation } from '../store/store.ts';
import type { Store } from '../store/store.ts';
import { Progress } from '../sweep/progress.ts';
import { resultOf } from '../sweep/result.ts';
import type { ClusterResult } from '../sweep/result.ts';
import { ExecutionLock } from './execution-lock.ts';
import type { Invocation } from './invocation.ts';
import { withAllInvocations, withChangesLeft } from './repeats.ts';
import { seal, unseal } from './sealed-parameters.ts';
import { receive, requestOf, start } from './start.ts';
import type { Received } from './start.ts';
import {
  FILES_AT_ONCE,
  isClosed,
  itemsKey,
  loadForWorker,
  loadRun,
  markClosed,
  resultKey,
  resultSchema,
  runIdSchema,
  saveForWorkers,
  saveRun,
} from './step-files.ts';
import type { Inputs, RunInputs } from './step-files.ts';

// A run as three Step Functions steps.
// A payload only points into the store: whoever can invoke a worker still cannot choose its policy or its endpoint.

/** The state machine's own timeout. A redrive resets that, and would sweep with a policy that may be days old. */
const OLDEST_RUN_MS = 6 * HOUR;

/** What the state machine caught, if the Map itself failed. */
const mapErrorSchema = z.object({ Error: z.string().nullish(), Cause: z.string().nullish() });

export async function discoverStep(input: unknown, invocation: Invocation): Promise<DiscoverOutput> {
  const { store, bucket, prefix } = bucketOf(invocation);
  const received = await receive(input, invocation);
  const { stamp, event, trigger } = received;
  const parameters = seal(received.parameters, stamp.runId);
  const lock = new ExecutionLock(store, stamp.runId);
  const common: Inputs = { schemaVersion: 1, ...stamp, event, prefix: invocation.remote.prefix, parameters };
  // Only a whole run does a schedule's work, and only a schedule gives way: who starts a run by hand wants it now.
  const isWhole = !asksForLess(event);
  const givesWayTo = (running: string | undefined): string | undefined =>
    running && trigger.kind === 'schedule' ? `run ${running} is still running` : undefined;

  let skipped = received.skipped ?? (isWhole ? givesWayTo(await lock.running()) : undefined);
  if (!skipped) {
    await prepareRun(store, received, common, invocation);
    // Last of all, so that a step which is killed on its way leaves no lock to hold back the next runs.
    if (isWhole) skipped = givesWayTo(await takeLock(lock, invocation));
  }
  if (skipped) {
    invocation.telemetry.skipped(skipped, trigger);
    await saveRun(store, { ...common, parameters: [], arns: [], skipped }, []);
  }
  return { runId: stamp.runId, bucket, itemsKey: prefix + itemsKey(stamp.runId) };
}

export async function workerStep(event: unknown, invocation: Invocation): Promise<WorkerOutput> {
  const { store, prefix } = bucketOf(invocation);
  const { options, remote, telemetry } = invocation;
  const { runId, index } = parseInput(event, z.object({ runId: runIdSchema, index: z.int().min(0) }));
  telemetry.setRun(runId);
  const inputs = await loadForWorker(store, runId, index);
  telemetry.setEvent(inputs.event);
  if (Date.now() - Date.parse(inputs.startedAt) > OLDEST_RUN_MS)
    throw new InputError(`run ${runId} is too old, and its policy may have changed; start a new execution`);
  if (await isClosed(store, runId))
    throw new InputError(`run ${runId} has been summarized, and its policy may have changed; start a new execution`);
  await keepLock(new ExecutionLock(store, runId).renew(), invocation);
  const run = await runFrom(inputs, invocation);
  const [sweep] = run.sweeps;
  if (!sweep) throw new InputError(`run ${runId} has no cluster at index ${index}`);
  const mostActions = options.mostActions && options.mostActions / inputs.fleetSize;
  const rest = await withChangesLeft(store, run, sweep);
  const result = await runSweep(run, rest, { ...options, mostActions, paused: remote.watchPaused() });
  await store.write(resultKey(runId, index), JSON.stringify(result));
  return { key: prefix + resultKey(runId, index) };
}

export async function summarizeStep(event: unknown, invocation: Invocation): Promise<SummarizeOutput> {
  const { store, prefix } = bucketOf(invocation);
  const { runId, error: mapError } = parseInput(
    event,
    z.object({ runId: runIdSchema, error: mapErrorSchema.optional() }),
  );
  invocation.telemetry.setRun(runId);
  // No worker is left, so the next run may start whatever becomes of this step.
  await keepLock(new ExecutionLock(store, runId).release(), invocation);
  const inputs = await loadRun(store, runId);
  if (inputs.skipped) return { runId, status: 'ok', totals: noTotals(), key: '', skipped: inputs.skipped };

  // The workers have made their changes, so a SecureString that can no longer be read must not cost the report.
  const run = await runFrom(inputs, invocation).catch(async (error: unknown) => {
    const plain = await runFrom(
      { ...inputs, parameters: inputs.parameters.filter((each) => 'text' in each) },
      invocation,
    );
    return { ...plain, errors: [...plain.errors, problemOf(error)] };
  });
  run.warnings.push(...(inputs.warnings ?? []));
  if (mapError) run.errors.push(mapProblem(mapError));
  await markClosed(store, runId).catch((error: unknown) =>
    run.errors.push(problemOf(Failure.within('a worker that is invoked late may still sweep', error))),
  );
  const closed = await closeRun(run, await completeResults(store, run, invocation), invocation.options);
  invocation.telemetry.run(closed, run, inputs.event);
  const { report } = closed;
  return { runId, status: report.status, totals: report.totals, key: prefix + reportKey(report) };
}

async function prepareRun(store: Store, received: Received, common: Inputs, invocation: Invocation): Promise<void> {
  const { run, config } = await start(received, invocation);
  const arns = run.sweeps.map(({ target }) => clusterId(target.identity));
  const inputs: RunInputs = { ...common, discovery: run.discovery, arns };
  await saveForWorkers(store, inputs, run.sweeps, config);
  const { order, keeper } = await openRun(run, invocation.options);
  await saveRun(store, { ...inputs, warnings: keeper?.warnings }, order);
}

/** Gives the run that has it instead, if any does. */
async function takeLock(lock: ExecutionLock, { telemetry }: Invocation): Promise<string | undefined> {
  const { running, abandoned } = await lock.take();
  if (abandoned)
    telemetry.warn(
      new Failure(`run ${abandoned} never ended and has gone silent, so this one starts in its place`, {
        hint: 'If its execution is still running in Step Functions, stop it.',
      }),
    );
  return running;
}

/** The lock lapses by itself, so trouble with it fails no step. */
function keepLock(change: Promise<void>, { telemetry }: Invocation): Promise<void> {
  return change.catch((error: unknown) =>
    telemetry.warn(Failure.within('the next scheduled run may be skipped, or start beside this one', error)),
  );
}

/** Where the archive cannot tell what the workers' results leave out, the run gets an error. */
async function completeResults(store: Store, run: Run, { options }: Invocation): Promise<ClusterResult[]> {
  const stored = await readResults(store, run);
  const results = await withAllInvocations(store, run, stored).catch((error: unknown) => {
    run.errors.push(
      problemOf(Failure.within('the report may lack what a worker changed before it was repeated', error)),
    );
    return stored;
  });
  const mostActions = Math.ceil((options.mostActions ?? Infinity) / results.length);
  return results.map((result) => ({ ...result, report: limitActions(result.report, mostActions) }));
}

function readResults(store: Store, { runId, sweeps }: Run): Promise<ClusterResult[]> {
  const unfinished = new Failure('its worker failed or timed out before it left a result', {
    hint: advice`Look in the worker's log for this run. What it changed before that is there, and in ${command('kubesweep history')}.`,
  });
  return pLimit(FILES_AT_ONCE).map(sweeps, (sweep, index): Promise<ClusterResult> =>
    readJson(store, resultKey(runId, index), resultSchema).then(
      (result) => result ?? resultOf(sweep, new Progress([unfinished])),
      (error: unknown) =>
        resultOf(sweep, new Progress([new Failure(`its worker's result could not be read: ${messageOf(error)}`)])),
    ),
  );
}

async function runFrom(
  { runId, startedAt, event, prefix, parameters, discovery }: Inputs,
  { session, remote }: Invocation,
): Promise<Run> {
  // Every step must see the same run, though a pause may have ended since it started.
  const config = parseParameters(prefix, await unseal(parameters, runId, remote), { now: Date.parse(startedAt) });
  return startRun(config, foundBefore(session, discovery), requestOf(event), { runId, startedAt });
}

function mapProblem(caught: z.output<typeof mapErrorSchema>): Problem {
  return {
    message: ["the state machine's Map failed", caught.Error, caught.Cause].filter(Boolean).join(': '),
    hint: 'Open the execution in Step Functions. Some workers may never have started.',
  };
}

function bucketOf({ options: { store } }: Invocation): { store: Store; bucket: string; prefix: string } {
  const location = store && parseStoreLocation(store.location);
  if (store && location && 'bucket' in location) return { store, ...location };
  throw new InputError('the Step Functions engine needs a store in S3; set KUBESWEEP_STORE to s3://BUCKET/PREFIX');
}

function parseInput<T>(event: unknown, schema: z.ZodType<T>): T {
  const parsed = schema.safeParse(event);
  if (parsed.success) return parsed.data;
  throw new InputError('this handler takes only what the state machine hands it; start the state machine instead');
}
