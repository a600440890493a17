import { posix } from 'node:path';
import pLimit from 'p-limit';
import { compareText, unique } from '../base/collections.ts';
import { clusterId, isNamed, parseClusterArn } from '../contract/cluster.ts';
import { statusSchema } from '../contract/status.ts';
import { ARCHIVE_FOLDER, BATCH_SUFFIX } from './archive-format.ts';
import type { BatchHeader } from './archive-format.ts';
import { readBatch } from './batch.ts';
import { readJson } from './json.ts';
import { keyStartOf } from './keys.ts';
import type { Store } from './store.ts';

// For telling "nothing was removed" from a name that was mistyped. These list whole folders, so ask only then.

type Cluster = BatchHeader['cluster'];

const READS_AT_ONCE = 16;

export async function hasRun(store: Store, runId: string): Promise<boolean> {
  const keys = await Promise.all([store.list('reports/'), store.list(ARCHIVE_FOLDER)]);
  return keys.flat().some((key) => key.split('/')[2]?.replace(/\.json$/, '') === runId);
}

/**
 * Undefined where the store has a status or a batch of this cluster, from any time. Else the clusters that it does have:
 * by ARN where one was asked for, or else by name.
 */
export async function clustersInPlaceOf(store: Store, nameOrArn: string): Promise<string[] | undefined> {
  const readers = await clusterReaders(store);
  const read = (start: string): Promise<Cluster[]> => {
    const chosen = [...readers].filter(([key]) => key.startsWith(start));
    // A file that cannot be read still has the cluster's name in its key.
    return pLimit(READS_AT_ONCE).map(
      chosen,
      async ([key, reader]) => (await reader().catch(() => undefined)) ?? { name: posix.parse(key).name },
    );
  };
  if ((await read(keyStartOf(nameOrArn))).some((cluster) => isNamed(cluster, nameOrArn))) return undefined;
  const names = (await read('')).map((cluster) => (parseClusterArn(nameOrArn) ? clusterId(cluster) : cluster.name));
  return unique(names).toSorted(compareText);
}

/** For each cluster's key, a read of one file that names it. A status is the smaller, so it is preferred. */
async function clusterReaders(store: Store): Promise<Map<string, () => Promise<Cluster | undefined>>> {
  const [archive, statuses] = await Promise.all([store.list(ARCHIVE_FOLDER), store.list('status/clusters/')]);
  const readers = new Map<string, () => Promise<Cluster | undefined>>();
  for (const key of archive.filter((each) => each.endsWith(BATCH_SUFFIX))) {
    readers.set(posix.basename(posix.dirname(key)), async () => (await readBatch(store, key))?.header.cluster);
  }
  for (const key of statuses) {
    readers.set(posix.basename(key, '.json'), async () => {
      const status = await readJson(store, key, statusSchema);
      return status && { name: status.name, arn: status.id };
    });
  }
  return readers;
}
