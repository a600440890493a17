import pLimit from 'p-limit';
import { compareText, groupBy } from '../base/collections.ts';
import { problemOf } from '../base/errors.ts';
import { matchesAny } from '../base/match.ts';
import type { Problem } from '../base/problem.ts';
import { isNamed } from '../contract/cluster.ts';
import { namespaceOf } from '../contract/grouping.ts';
import { BATCH_SUFFIX, COUNTS_FILE, OUTCOMES_SUFFIX, outcomesSchema, runCountsSchema } from './archive-format.ts';
import type { ArchiveEntry, BatchCounts, Traits } from './archive-format.ts';
import { listArchive, parseBatchKey } from './archive-keys.ts';
import type { ArchivePart } from './archive-keys.ts';
import { readBatch } from './batch.ts';
import { traitsOf } from './counts.ts';
import { readJson, unreadable } from './json.ts';
import { outcomeOf } from './removal.ts';
import type { Removal } from './removal.ts';
import type { Store } from './store.ts';

const READS_AT_ONCE = 8;

export interface HistoryQuery extends ArchivePart {
  namespaces?: readonly string[] | undefined;
}

export interface ObjectQuery extends HistoryQuery {
  /** A kind's exact name, or a test for the objects of the kind that is meant. */
  kind?: string | ((entry: ArchiveEntry) => boolean) | undefined;
  /** A glob. */
  name?: string | undefined;
  /** Manifests are large, and hold what people may not want on a screen. */
  withManifests?: boolean;
}

export interface History {
  /** Newest first. */
  removals: Removal[];
  /** One for each file or line that could not be read. */
  errors: Problem[];
}

/** As much of a removal as it takes to count it. */
export type CountedRemoval = Traits & Pick<Removal, 'time' | 'cluster' | 'outcome'>;

type Tell = (error: unknown) => undefined;

/** What was, or may have been, removed. Only the files of the days, run and cluster that are asked for are read. */
export async function readHistory(store: Store, query: ObjectQuery): Promise<History> {
  const errors: Problem[] = [];
  const tell: Tell = (error) => void errors.push(problemOf(error));
  const keys = (await listArchive(store, query)).filter(isBatchKey);
  const batches = await pLimit(READS_AT_ONCE).map(keys, (key) => removalsIn(store, key, query, tell));
  return { removals: batches.flat().toSorted((a, b) => compareText(b.time, a.time)), errors };
}

/**
 * Hands over the same removals without their names, one batch at a time and in no order, and gives what could not be
 * read. A batch is read only where its run's counts do not cover it.
 */
export async function visitHistory(
  store: Store,
  query: HistoryQuery,
  visit: (batch: CountedRemoval[]) => void,
): Promise<Problem[]> {
  const errors: Problem[] = [];
  const tell: Tell = (error) => void errors.push(problemOf(error));
  const keys = await listArchive(store, query);
  const countsKeys = new Set(keys.filter((key) => key.endsWith(COUNTS_FILE)));
  const runs = groupBy(keys.filter(isBatchKey), (key) => parseBatchKey(key).runFolder);

  const uncounted = await pLimit(READS_AT_ONCE).map(runs, async ([runFolder, batchKeys]) => {
    const countsKey = runFolder + COUNTS_FILE;
    const run = countsKeys.has(countsKey) ? await readJson(store, countsKey, runCountsSchema).catch(tell) : undefined;
    const left: string[] = [];
    for (const key of batchKeys) {
      const counts = run?.batches[parseBatchKey(key).batch];
      // Counts of an earlier release have no stems, and the batch still has the names.
      if (counts?.groups.every(({ workload, stem }) => workload ?? stem)) visit(countedIn(counts, query));
      else left.push(key);
    }
    return left;
  });
  await pLimit(READS_AT_ONCE).map(uncounted.flat(), async (key) =>
    visit((await removalsIn(store, key, query, tell)).map((removal) => ({ ...removal, ...traitsOf(removal) }))),
  );
  return errors;
}

function isBatchKey(key: string): boolean {
  return key.endsWith(BATCH_SUFFIX);
}

function countedIn(counts: BatchCounts, query: HistoryQuery): CountedRemoval[] {
  if (!isAskedFor(counts, query)) return [];
  const { savedAt: time, cluster, groups } = counts;
  return groups
    .filter(({ namespace }) => isInNamespaces(namespace, query))
    .flatMap(({ count, ...group }) => {
      const removal = { ...group, time, cluster };
      return Array.from({ length: count }, () => removal);
    });
}

async function removalsIn(store: Store, key: string, query: ObjectQuery, tell: Tell): Promise<Removal[]> {
  const batch = await readBatch(store, key).catch(tell);
  if (!batch || !isAskedFor(batch.header, query)) return [];
  const entries = (await batch.entries((entry) => keptOf(entry, query), tell).catch(tell)) ?? [];
  if (entries.length === 0) return [];

  const { savedAt: time, schemaVersion: _schemaVersion, ...sweep } = batch.header;
  const outcomesKey = key.slice(0, -BATCH_SUFFIX.length) + OUTCOMES_SUFFIX;
  const stored = await readJson(store, outcomesKey, outcomesSchema).catch(tell);
  return entries.flatMap(({ manifest, ...entry }) => {
    const recorded = stored?.outcomes[entry.uid];
    if (recorded === null)
      tell(unreadable(`the outcome of ${entry.name} in ${outcomesKey}`, 'it is not in the expected form'));
    const outcome = outcomeOf(recorded ?? undefined);
    return outcome ? [{ time, ...sweep, ...entry, ...outcome, ...(manifest && { manifest, batchKey: key }) }] : [];
  });
}

/** A manifest that is not wanted is dropped with its line, so that a large batch is never held whole. */
function keptOf(
  entry: ArchiveEntry,
  query: ObjectQuery,
): (Omit<ArchiveEntry, 'manifest'> & Pick<Removal, 'manifest'>) | undefined {
  if (!isMatch(entry, query)) return undefined;
  return query.withManifests ? entry : { ...entry, manifest: undefined };
}

function isAskedFor({ savedAt, cluster }: Pick<BatchCounts, 'savedAt' | 'cluster'>, query: HistoryQuery): boolean {
  const time = Date.parse(savedAt);
  return time >= query.since && time < (query.until ?? Infinity) && (!query.cluster || isNamed(cluster, query.cluster));
}

function isMatch(entry: ArchiveEntry, query: ObjectQuery): boolean {
  const { kind = entry.kind, name = '*' } = query;
  return (
    (typeof kind === 'string' ? entry.kind === kind : kind(entry)) &&
    matchesAny([name], entry.name) &&
    isInNamespaces(namespaceOf(entry), query)
  );
}

function isInNamespaces(namespace: string | undefined, { namespaces }: HistoryQuery): boolean {
  return !namespaces || matchesAny(namespaces, namespace ?? '');
}
