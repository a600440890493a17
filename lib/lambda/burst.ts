import * as z from 'zod';
import { sleep } from '../base/abort.ts';
import { compareText } from '../base/collections.ts';
import { MINUTE } from '../base/duration.ts';
import { sha256Of } from '../base/sha256.ts';
import type { Source } from '../config/document.ts';
import { readJson } from '../store/json.ts';
import type { Store } from '../store/store.ts';

// Each change of a parameter starts an invocation. Through the store, those of one burst agree on which of them plans.

const LATEST_CHANGE = 'runs/latest-change.json';
const LATEST_PLAN = 'runs/latest-plan.json';
/** EventBridge and Lambda may each hold an event back for five minutes. */
const LONGEST_DELAY_MS = 10 * MINUTE;

const changeSchema = z.object({ runId: z.string() });
const planSchema = z.object({ runId: z.string(), eventId: z.string().optional(), digest: z.string(), at: z.number() });

/** Waits, and names the run of a change that came meanwhile. That run reads the parameters later, so it covers ours. */
export async function laterChange(
  store: Store,
  runId: string,
  quietMs: number,
  stop: AbortSignal,
): Promise<string | undefined> {
  await store.write(LATEST_CHANGE, JSON.stringify({ runId }));
  await sleep(quietMs, stop);
  const latest = await readJson(store, LATEST_CHANGE, changeSchema);
  return latest?.runId === runId ? undefined : latest?.runId;
}

/** For an event that came late: names the run that has just planned these very parameters. Else notes that we do. */
export async function earlierPlan(
  store: Store,
  ours: { runId: string; eventId: string | undefined },
  parameters: readonly Source[],
): Promise<string | undefined> {
  const inOrder = parameters.toSorted((a, b) => compareText(a.origin, b.origin));
  const digest = sha256Of(JSON.stringify(inOrder, ['origin', 'text']));
  const latest = await readJson(store, LATEST_PLAN, planSchema).catch(() => undefined);
  // An event is tried again only when its first attempt died.
  const isRetry = ours.eventId !== undefined && latest?.eventId === ours.eventId;
  if (latest?.digest === digest && !isRetry && Math.abs(Date.now() - latest.at) < LONGEST_DELAY_MS) return latest.runId;
  await store.write(LATEST_PLAN, JSON.stringify({ ...ours, digest, at: Date.now() }));
  return undefined;
}
