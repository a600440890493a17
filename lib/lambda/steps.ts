import pLimit from 'p-limit';
import * as z from 'zod';
import { HOUR } from '../base/duration.ts';
import { Failure, InputError, messageOf } from '../base/errors.ts';
import type { Problem } from '../base/problem.ts';
import { sweepEventSchema } from '../config/event.ts';
import { parseParameters } from '../config/parameters.ts';
import { clusterId } from '../contract/cluster.ts';
import { clusterReportSchema, totalsSchema } from '../contract/report-schema.ts';
import { findingsSchema } from '../contract/status.ts';
import type { DiscoverOutput, SummarizeOutput, WorkerOutput } from '../contract/steps.ts';
import { discoverySchema } from '../fleet/clusters/discovery-schema.ts';
import { foundBefore } from '../fleet/clusters/discovery.ts';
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
import type { Invocation } from './invocation.ts';
import { requestOf, startFromEvent } from './start.ts';

// A run as three Step Functions steps. They share it through the store, since a state's payload stops at 256 KiB.
// A payload only points into the store: whoever can invoke a worker still cannot choose its policy or its endpoint.

const RESULTS_AT_ONCE = 16;
/** The state machine's own timeout. A redrive resets that, and would sweep with a policy that may be days old. */
const OLDEST_RUN_MS = 6 * HOUR;

const runIdSchema = z.string().regex(/^\d{8}T\d{6}Z-[0-9a-f]{8}$/);
const inputsSchema = z.object({
  schemaVersion: z.literal(1),
  runId: runIdSchema,
  startedAt: z.iso.datetime(),
  event: sweepEventSchema,
  prefix: z.string(),
  parameters: z.array(z.object({ origin: z.string(), text: z.string() })),
  discovery: discoverySchema.optional(),
  /** The cluster of each sweep, in order. */
  arns: z.array(z.string()),
});
type StoredInputs = z.output<typeof inputsSchema>;
/** What the state machine caught, if the Map itself failed. */
const mapErrorSchema = z.object({ Error: z.string().nullish(), Cause: z.string().nullish() });
const resultSchema = z.object({
  report: clusterReportSchema,
  findings: findingsSchema,
  changes: z.record(z.string(), totalsSchema),
});

const inputsKey = (runId: string): string => `runs/${runId}/run.json`;
const itemsKey = (runId: string): string => `runs/${runId}/items.json`;
const resultKey = (runId: string, index: number): string => `runs/${runId}/results/${index}.json`;

export async function discoverStep(input: unknown, invocation: Invocation): Promise<DiscoverOutput> {
  const { store, bucket, prefix } = bucketOf(invocation);
  const { run, event, parameters } = await startFromEvent(input, invocation);
  const { runId, startedAt, discovery } = run;
  const arns = run.sweeps.map(({ target }) => clusterId(target.identity));
  const inputs: StoredInputs = {
    schemaVersion: 1,
    runId,
    startedAt,
    event,
    prefix: invocation.remote.prefix,
    parameters,
    discovery,
    arns,
  };
  await store.write(inputsKey(runId), JSON.stringify(inputs));
  await store.write(itemsKey(runId), JSON.stringify(run.sweeps.map((_, index) => ({ runId, index }))));
  await openRun(run, invocation.options);
  return { runId, bucket, itemsKey: prefix + itemsKey(runId) };
}

export async function workerStep(event: unknown, invocation: Invocation): Promise<WorkerOutput> {
  const { store, prefix } = bucketOf(invocation);
  const { runId, index } = parseInput(event, z.object({ runId: runIdSchema, index: z.int().min(0) }));
  const inputs = await loadInputs(store, runId, invocation);
  if (Date.now() - Date.parse(inputs.startedAt) > OLDEST_RUN_MS)
    throw new InputError(`run ${runId} is too old, and its policy may have changed; start a new execution`);
  const arn = inputs.arns[index];
  const run = arn === undefined ? undefined : await runFrom(narrowedTo(arn, inputs), invocation);
  const sweep = run?.sweeps[0];
  if (!run || !sweep) throw new InputError(`run ${runId} has no cluster at index ${index}`);
  const { options, remote } = invocation;
  const mostActions = options.mostActions && options.mostActions / inputs.arns.length;
  const result = await runSweep(run, sweep, { ...options, mostActions, paused: remote.watchPaused() });
  await store.write(resultKey(runId, index), JSON.stringify(result));
  return { key: prefix + resultKey(runId, index) };
}

export async function summarizeStep(event: unknown, invocation: Invocation): Promise<SummarizeOutput> {
  const { store, prefix } = bucketOf(invocation);
  const { runId, error: mapError } = parseInput(
    event,
    z.object({ runId: runIdSchema, error: mapErrorSchema.optional() }),
  );
  const inputs = await loadInputs(store, runId, invocation);
  const run = await runFrom(inputs, invocation);
  if (mapError) run.errors.push(mapProblem(mapError));
  const unfinished = new Failure('its worker failed or timed out before it left a result', {
    hint: "Look in the worker's log for this run. What it changed before that is there, and in `kubesweep history`.",
  });
  const results = await pLimit(RESULTS_AT_ONCE).map(run.sweeps, (sweep, index): Promise<ClusterResult> =>
    readJson(store, resultKey(runId, index), resultSchema).then(
      (result) => result ?? resultOf(sweep, new Progress([unfinished])),
      (error: unknown) =>
        resultOf(sweep, new Progress([new Failure(`its worker's result could not be read: ${messageOf(error)}`)])),
    ),
  );
  const report = await closeRun(run, results, invocation.options);
  invocation.telemetry.run(report, results, run, inputs.event);
  return { runId, status: report.status, totals: report.totals, key: prefix + reportKey(report) };
}

/** The same inputs give the same run, in whichever invocation. */
function runFrom(
  { runId, startedAt, event, prefix, parameters, discovery }: StoredInputs,
  { session }: Invocation,
): Promise<Run> {
  return startRun(parseParameters(prefix, parameters), foundBefore(session, discovery), requestOf(event), {
    runId,
    startedAt,
  });
}

/** Were each worker to resolve the settings of the whole fleet, a run's cost would grow with the fleet's square. */
function narrowedTo(arn: string, inputs: StoredInputs): StoredInputs {
  const { event, discovery } = inputs;
  return {
    ...inputs,
    event: { ...event, clusters: [arn] },
    discovery: discovery && { ...discovery, clusters: discovery.clusters.filter(({ cluster }) => cluster.arn === arn) },
  };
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

async function loadInputs(store: Store, runId: string, invocation: Invocation): Promise<StoredInputs> {
  invocation.telemetry.setRun(runId);
  const inputs = await readJson(store, inputsKey(runId), inputsSchema);
  if (!inputs) throw new InputError(`run ${runId} is not in ${store.location}`);
  return inputs;
}
