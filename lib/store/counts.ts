import pLimit from 'p-limit';
import { getOrAdd, groupBy } from '../base/collections.ts';
import { namespaceOf, stemOf, workloadOf } from '../contract/grouping.ts';
import { COUNTS_FILE, countedOutcomesSchema, OUTCOMES_SUFFIX } from './archive-format.ts';
import type { ArchivedOutcome, ArchiveEntry, BatchCounts, RunCounts, Traits } from './archive-format.ts';
import { listArchive, parseBatchKey, partOfRun } from './archive-keys.ts';
import { readJson } from './json.ts';
import { outcomeOf } from './removal.ts';
import type { Store } from './store.ts';

// Counts spare `top` two reads for each batch. They only repeat what the batches say, so any of them may be missing.

const READS_AT_ONCE = 32;
/** For one file. The batches that do not fit are counted from their own files. */
const MOST_BYTES = 8 * 1024 * 1024;

export function traitsOf(entry: Omit<ArchiveEntry, 'manifest' | 'redacted'>): Traits {
  const { policy, kind, node, reason, cause, rule } = entry;
  const workload = workloadOf(entry);
  const stem = workload === undefined ? stemOf(entry) : undefined;
  return { policy, kind, namespace: namespaceOf(entry), workload, stem, node, reason, cause, rule };
}

/** Both maps are by uid. */
export function groupsOf(
  members: ReadonlyMap<string, Traits>,
  outcomes: ReadonlyMap<string, ArchivedOutcome>,
): BatchCounts['groups'] {
  const groups = new Map<string, BatchCounts['groups'][number]>();
  for (const [uid, traits] of members) {
    const outcome = outcomeOf(outcomes.get(uid))?.outcome;
    if (outcome)
      getOrAdd(groups, outcome + JSON.stringify(traits), () => ({ ...traits, outcome, count: 0 })).count += 1;
  }
  return [...groups.values()];
}

/** Gathers the counts of a run's batches into one file, or one for each day where it ran past midnight. */
export async function saveRunCounts(store: Store, run: { runId: string; startedAt: string }): Promise<void> {
  const keys = (await listArchive(store, partOfRun(run))).filter((key) => key.endsWith(OUTCOMES_SUFFIX));
  for (const [runFolder, own] of groupBy(keys, (key) => parseBatchKey(key).runFolder)) {
    const gathered: RunCounts = { schemaVersion: 1, batches: await gather(store, own) };
    await store.write(runFolder + COUNTS_FILE, JSON.stringify(gathered));
  }
}

async function gather(store: Store, outcomeKeys: readonly string[]): Promise<RunCounts['batches']> {
  const batches: RunCounts['batches'] = {};
  const limit = pLimit(READS_AT_ONCE);
  let bytes = 0;
  const add = async (key: string): Promise<void> => {
    const counts = bytes < MOST_BYTES && (await readJson(store, key, countedOutcomesSchema))?.counts;
    if (!counts) return;
    bytes += JSON.stringify(counts).length;
    if (bytes < MOST_BYTES) batches[parseBatchKey(key).batch] = counts;
  };
  await limit.map(outcomeKeys, add).finally(() => limit.clearQueue());
  return batches;
}
