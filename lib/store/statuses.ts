import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import * as z from 'zod';
import { compareText } from '../base/collections.ts';
import { Failure, problemOf } from '../base/errors.ts';
import type { Problem } from '../base/problem.ts';
import { statusSchema } from '../contract/status.ts';
import type { Status } from '../contract/status.ts';
import { parseStored, readJson } from './json.ts';
import { clusterKey } from './keys.ts';
import type { Store } from './store.ts';

export type StatusSubject = Pick<Status, 'kind' | 'id' | 'name'>;

export const STATUS_FOLDER = 'status/';
export const ACCOUNT_STATUS_FOLDER = `${STATUS_FOLDER}accounts/`;
export const STATUSES_AT_ONCE = 32;
const DAMAGED_FOLDER = 'damaged/';
const MOST_CONFLICTS = 20;

/** What a later release wrote is no damage, and is left as it is. */
const newerSchema = z.object({ schemaVersion: z.int().min(2) });

export function statusKey({ kind, id, name }: StatusSubject): string {
  return `${kind === 'Account' ? ACCOUNT_STATUS_FOLDER : `${STATUS_FOLDER}clusters/`}${clusterKey({ name, arn: id })}.json`;
}

/** A status as it was last read or written. After a write its version is not known. */
export interface Kept {
  status: Status;
  version?: string | undefined;
  /** Where a damaged file that stood in its place was put. */
  setAside?: string | undefined;
}

/**
 * Applies `change` to the stored status, and again to a newer one if another run wrote in between. `known` saves the
 * first read. A damaged file is set aside and counts as none, or its cluster could never raise an alert again.
 */
export async function updateStatus(
  store: Store,
  subject: StatusSubject,
  change: (stored: Status | undefined) => Status,
  known?: Kept,
): Promise<Kept> {
  const key = statusKey(subject);
  for (let conflicts = 0; conflicts <= MOST_CONFLICTS; conflicts += 1) {
    const before = conflicts === 0 && known?.version ? known : await readOrSetAside(store, key);
    const status = change(before.status);
    if (status === before.status) return { status, version: before.version };
    if (await store.replace(key, JSON.stringify(status), before.version)) return { status, setAside: before.setAside };
    await sleep(Math.random() * 20 * (conflicts + 1));
  }
  throw new Failure(`${key} kept changing while it was being updated`);
}

async function readOrSetAside(store: Store, key: string): Promise<Partial<Kept>> {
  const stored = await store.read(key);
  if (!stored) return {};
  const { data, version } = stored;
  const parse = <T>(schema: z.ZodType<T>): T => parseStored(key, data.toString(), schema);
  try {
    return { status: parse(statusSchema), version };
  } catch (error) {
    if (succeeds(() => parse(newerSchema))) throw error;
    await store.write(DAMAGED_FOLDER + key, data);
    return { version, setAside: DAMAGED_FOLDER + key };
  }
}

function succeeds(attempt: () => unknown): boolean {
  try {
    attempt();
    return true;
  } catch {
    return false;
  }
}

/** Those at `keys`, or all. */
export async function readStatuses(
  store: Store,
  keys?: readonly string[],
): Promise<{ statuses: Status[]; errors: Problem[] }> {
  const errors: Problem[] = [];
  const read = await pLimit(STATUSES_AT_ONCE).map(keys ?? (await store.list(STATUS_FOLDER)), (key) =>
    readJson(store, key, statusSchema).catch((error: unknown) => void errors.push(problemOf(error))),
  );
  const statuses = read.filter((status) => status !== undefined);
  return { statuses: statuses.toSorted((a, b) => compareText(a.name, b.name) || compareText(a.id, b.id)), errors };
}
