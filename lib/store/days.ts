import pLimit from 'p-limit';
import { DAY } from '../base/duration.ts';
import { dayOf } from './keys.ts';
import type { Store } from './store.ts';

const LISTS_AT_ONCE = 8;
/** So few days are listed without first asking which of them the store has. */
const SHORT_PERIOD_MS = 3 * DAY;

export interface Period {
  since: number;
  /** The first instant that is left out. */
  until?: number | undefined;
}

/** The folders of a period's days, such as `reports/2026-03-01/`, oldest first. */
export async function dayFolders(store: Store, folder: string, { since, until }: Period): Promise<string[]> {
  const start = Math.floor(Math.max(since, 0) / DAY) * DAY;
  const folderOf = (time: number): string => `${folder}${dayOf(time)}/`;
  if (until !== undefined && until - start <= SHORT_PERIOD_MS)
    return Array.from({ length: Math.ceil((until - start) / DAY) }, (_, day) => folderOf(start + day * DAY));
  return (await store.folders(folder)).filter(
    (day) => day >= folderOf(start) && (until === undefined || day <= folderOf(until - 1)),
  );
}

/** The keys of a period's days, in order. With `within`, only that folder of each day is listed. */
export async function listDays(
  store: Store,
  folder: string,
  period: Period,
  { within = '', isWanted }: { within?: string; isWanted?: (path: string) => boolean } = {},
): Promise<string[]> {
  const days = await dayFolders(store, folder, period);
  return (await pLimit(LISTS_AT_ONCE).map(days, (day) => store.list(day + within, isWanted))).flat();
}
