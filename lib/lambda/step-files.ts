import pLimit from 'p-limit';
import * as z from 'zod';
import { InputError } from '../base/errors.ts';
import type { Config } from '../config/config.ts';
import { sweepEventSchema } from '../config/event.ts';
import { clusterId } from '../contract/cluster.ts';
import { clusterReportSchema, problemSchema, totalsSchema } from '../contract/report-schema.ts';
import { findingsSchema } from '../contract/status.ts';
import { eksSearchSchema } from '../fleet/clusters/eks-search.ts';
import { readJson } from '../store/json.ts';
import type { Store } from '../store/store.ts';
import type { ClusterSweep } from '../sweep/target.ts';
import { sharedParameterSchema } from './sealed-parameters.ts';

// What the steps of one run leave for each other in the store, since a state's payload stops at 256 KiB.

export const FILES_AT_ONCE = 32;

export const runIdSchema = z.string().regex(/^\d{8}T\d{6}Z-[0-9a-f]{8}$/);

const commonSchema = z.object({
  schemaVersion: z.literal(1),
  runId: runIdSchema,
  startedAt: z.iso.datetime(),
  event: sweepEventSchema,
  prefix: z.string(),
  parameters: z.array(sharedParameterSchema),
  discovery: eksSearchSchema.optional(),
});
/** All that is needed to make the same run again, in whichever invocation. */
export type Inputs = z.output<typeof commonSchema>;

const runInputsSchema = commonSchema.extend({
  /** The cluster of each sweep, in order. */
  arns: z.array(z.string()),
  /** From opening the run, for its report. */
  warnings: z.array(problemSchema).optional(),
  /** Why the run sweeps nothing, if another does its work. */
  skipped: z.string().optional(),
});
export type RunInputs = z.output<typeof runInputsSchema>;

const workerInputsSchema = commonSchema.extend({ fleetSize: z.int() });
type WorkerInputs = z.output<typeof workerInputsSchema>;

export const resultSchema = z.object({
  report: clusterReportSchema,
  findings: findingsSchema,
  changes: z.record(z.string(), totalsSchema),
});

const runKey = (runId: string): string => `runs/${runId}/run.json`;
const workerKey = (runId: string, index: number): string => `runs/${runId}/clusters/${index}.json`;
const closedKey = (runId: string): string => `runs/${runId}/closed.json`;
export const itemsKey = (runId: string): string => `runs/${runId}/items.json`;
export const resultKey = (runId: string, index: number): string => `runs/${runId}/results/${index}.json`;

/** `order` holds the indexes of the clusters, in the order in which their workers are to start. */
export async function saveRun(store: Store, inputs: RunInputs, order: readonly number[]): Promise<void> {
  const { runId } = inputs;
  await store.write(runKey(runId), JSON.stringify(inputs));
  await store.write(itemsKey(runId), JSON.stringify(order.map((index) => ({ runId, index }))));
}

/** Each worker gets a file of its own. Were each to read the whole run, traffic would grow with the fleet's square. */
export async function saveForWorkers(
  store: Store,
  inputs: RunInputs,
  sweeps: readonly ClusterSweep[],
  { clusterLayers }: Config,
): Promise<void> {
  const ofOneCluster = new Set(clusterLayers.map(({ origin }) => origin));
  await pLimit(FILES_AT_ONCE).map(sweeps, ({ target: { identity } }, index) => {
    const parameters = inputs.parameters.filter(
      ({ origin }) => !ofOneCluster.has(origin) || origin.endsWith(`/${identity.name}`),
    );
    const own = narrowedTo(clusterId(identity), { ...inputs, parameters });
    return store.write(workerKey(inputs.runId, index), JSON.stringify(own));
  });
}

/** From here on, what a worker changed would be in no report. */
export function markClosed(store: Store, runId: string): Promise<void> {
  return store.write(closedKey(runId), JSON.stringify({ closedAt: new Date().toISOString() }));
}

export async function isClosed(store: Store, runId: string): Promise<boolean> {
  return (await store.read(closedKey(runId))) !== undefined;
}

export async function loadRun(store: Store, runId: string): Promise<RunInputs> {
  const inputs = await readJson(store, runKey(runId), runInputsSchema);
  if (!inputs) throw new InputError(`run ${runId} is not in ${store.location}`);
  return inputs;
}

export async function loadForWorker(store: Store, runId: string, index: number): Promise<WorkerInputs> {
  const own = await readJson(store, workerKey(runId, index), workerInputsSchema);
  if (!own) throw new InputError(`run ${runId} is not in ${store.location}, or has no cluster at index ${index}`);
  return own;
}

function narrowedTo(arn: string, { arns, event, discovery, ...common }: RunInputs): WorkerInputs {
  const clusters = discovery?.clusters.filter(({ cluster }) => cluster.arn === arn) ?? [];
  return {
    ...common,
    event: { ...event, clusters: [arn] },
    discovery: { clusters, accounts: [], errors: [] },
    fleetSize: arns.length,
  };
}
