import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { compareText } from '../base/collections.ts';
import { Failure, problemOf } from '../base/errors.ts';
import type { Problem } from '../base/problem.ts';
import { statusSchema } from '../contract/status.ts';
import type { Status } from '../contract/status.ts';
import { parseStored, readJson } from './json.ts';
import { clusterKey } from './keys.ts';
import type { Store } from './store.ts';

export type StatusSubject = Pick<Status, 'kind' | 'id' | 'name'>;

const STATUS_FOLDER = 'status/';
export const ACCOUNT_STATUS_FOLDER = `${STATUS_FOLDER}accounts/`;
export const STATUSES_AT_ONCE = 16;
const MOST_CONFLICTS = 20;

export function statusKey({ kind, id, name }: StatusSubject): string {
  return `${kind === 'Account' ? ACCOUNT_STATUS_FOLDER : `${STATUS_FOLDER}clusters/`}${clusterKey({ name, arn: id })}.json`;
}

/** Applies `change` to the stored status, and again to a newer one if another run wrote in between. */
export async function updateStatus(
  store: Store,
  subject: StatusSubject,
  change: (stored: Status | undefined) => Status,
): Promise<Status> {
  const key = statusKey(subject);
  for (let conflicts = 0; conflicts <= MOST_CONFLICTS; conflicts += 1) {
    const stored = await store.read(key);
    const before = stored && parseStored(key, stored.data.toString(), statusSchema);
    const after = change(before);
    if (after === before || (await store.replace(key, JSON.stringify(after), stored?.version))) return after;
    await sleep(Math.random() * 20 * (conflicts + 1));
  }
  throw new Failure(`${key} kept changing while it was being updated`);
}

export async function readStatuses(store: Store): Promise<{ statuses: Status[]; errors: Problem[] }> {
  const errors: Problem[] = [];
  const read = await pLimit(STATUSES_AT_ONCE).map(await store.list(STATUS_FOLDER), (key) =>
    readJson(store, key, statusSchema).catch((error: unknown) => void errors.push(problemOf(error))),
  );
  const statuses = read.filter((status) => status !== undefined);
  return { statuses: statuses.toSorted((a, b) => compareText(a.name, b.name) || compareText(a.id, b.id)), errors };
}
