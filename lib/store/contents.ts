import { posix } from 'node:path';
import pLimit from 'p-limit';
import { compareText, unique } from '../base/collections.ts';
import { clusterId, isNamed, parseClusterArn } from '../contract/cluster.ts';
import { statusSchema } from '../contract/status.ts';
import { BATCH_SUFFIX } from './archive-format.ts';
import type { BatchHeader } from './archive-format.ts';
import { listArchive, parseBatchKey } from './archive-keys.ts';
import { readBatch } from './batch.ts';
import { readJson } from './json.ts';
import { keyStartOf } from './keys.ts';
import type { Store } from './store.ts';

// For telling "nothing was removed" from a name that was mistyped. These may list whole folders, so ask only then.

type StoredCluster = BatchHeader['cluster'];
/** For each cluster's key, a read of one file that names it. */
type Readers = Map<string, () => Promise<StoredCluster | undefined>>;

const READS_AT_ONCE = 16;

export async function hasRun(store: Store, runId: string): Promise<boolean> {
  const [reports, archive] = await Promise.all([store.list('reports/'), listArchive(store, { since: 0, runId })]);
  return archive.length > 0 || reports.some((key) => posix.basename(key, '.json') === runId);
}

/**
 * Undefined where the store has a status or a batch of this cluster, from any time. Else the clusters that it does have:
 * by ARN where one was asked for, or else by name.
 */
export async function clustersInPlaceOf(store: Store, nameOrArn: string): Promise<string[] | undefined> {
  const isAmong = async (readers: Readers): Promise<boolean> =>
    (await read(readers, keyStartOf(nameOrArn))).some((cluster) => isNamed(cluster, nameOrArn));
  // Every cluster that a run has ended for has a status, so the archive is listed almost only for a mistyped name.
  const statuses = await statusReaders(store);
  if (await isAmong(statuses)) return undefined;
  const all = new Map([...(await batchReaders(store)), ...statuses]);
  if (await isAmong(all)) return undefined;
  const names = (await read(all)).map((cluster) => (parseClusterArn(nameOrArn) ? clusterId(cluster) : cluster.name));
  return unique(names).toSorted(compareText);
}

function read(readers: Readers, keyStart = ''): Promise<StoredCluster[]> {
  const chosen = [...readers].filter(([key]) => key.startsWith(keyStart));
  // A file that cannot be read still has the cluster's name in its key.
  return pLimit(READS_AT_ONCE).map(
    chosen,
    async ([key, reader]) => (await reader().catch(() => undefined)) ?? { name: posix.parse(key).name },
  );
}

async function statusReaders(store: Store): Promise<Readers> {
  const readers: Readers = new Map();
  for (const key of await store.list('status/clusters/')) {
    readers.set(posix.basename(key, '.json'), async () => {
      const status = await readJson(store, key, statusSchema);
      return status && { name: status.name, arn: status.id };
    });
  }
  return readers;
}

async function batchReaders(store: Store): Promise<Readers> {
  const readers: Readers = new Map();
  for (const key of (await listArchive(store, { since: 0 })).filter((each) => each.endsWith(BATCH_SUFFIX)))
    readers.set(parseBatchKey(key).cluster, async () => (await readBatch(store, key))?.header.cluster);
  return readers;
}
