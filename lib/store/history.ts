import pLimit from 'p-limit';
import { compareText } from '../base/collections.ts';
import { problemOf } from '../base/errors.ts';
import { matchesAny } from '../base/match.ts';
import type { Problem } from '../base/problem.ts';
import { isNamed } from '../contract/cluster.ts';
import { namespaceOf } from '../contract/grouping.ts';
import { OUTCOMES } from '../contract/report.ts';
import { ARCHIVE_FOLDER, BATCH_SUFFIX, OUTCOMES_SUFFIX, outcomesSchema } from './archive-format.ts';
import type { ArchivedOutcome, ArchiveEntry, BatchHeader } from './archive-format.ts';
import { readBatch } from './batch.ts';
import { readJson, unreadable } from './json.ts';
import { dayOf, keyStartOf } from './keys.ts';
import type { Store } from './store.ts';

const READS_AT_ONCE = 8;

export interface HistoryQuery {
  since: number;
  /** The first instant that is left out. */
  until?: number | undefined;
  runId?: string | undefined;
  /** A kind's exact name, or a test for the objects of the kind that is meant. */
  kind?: string | ((entry: ArchiveEntry) => boolean) | undefined;
  /** A glob. */
  name?: string | undefined;
  namespaces?: readonly string[] | undefined;
  /** A name or an ARN. */
  cluster?: string | undefined;
  /** Manifests are large, and hold what people may not want on a screen. */
  withManifests?: boolean;
}

export interface Removal extends Omit<ArchiveEntry, 'manifest'> {
  /** When its batch was saved, just before the change. */
  time: string;
  runId: string;
  cluster: BatchHeader['cluster'];
  policyDigest?: string | undefined;
  /**
   * `gone`: it was not there when the request, or a retry of it, arrived. `terminating`: the delete was accepted, and a
   * finalizer held it. `unknown`: the run ended, or the reply was lost, before the outcome was known, or see `recordedAs`.
   */
  outcome: 'applied' | 'gone' | 'terminating' | 'unknown';
  /** The stored outcome, where it is one that this release does not know. */
  recordedAs?: string | undefined;
  manifest?: ArchiveEntry['manifest'] | undefined;
}

export interface History {
  /** Newest first. */
  removals: Removal[];
  /** One for each file or line that could not be read. */
  errors: Problem[];
}

/** What was, or may have been, removed. */
export async function readHistory(store: Store, query: HistoryQuery): Promise<History> {
  const batches: Removal[][] = [];
  const errors = await visitHistory(store, query, (batch, place) => void (batches[place] = batch));
  return { removals: batches.flat().toSorted((a, b) => compareText(b.time, a.time)), errors };
}

/**
 * Hands over one batch at a time, with its place in the order of keys, and gives what could not be read. Only the files
 * of the days, run and cluster that are asked for are read.
 */
export async function visitHistory(
  store: Store,
  query: HistoryQuery,
  visit: (batch: Removal[], place: number) => void,
): Promise<Problem[]> {
  const keys = await store.list(ARCHIVE_FOLDER, dayOf(Math.max(query.since, 0)));
  const batches = keys.filter((key) => key.endsWith(BATCH_SUFFIX) && mayAnswer(key, query));

  const errors: Problem[] = [];
  const tell = (error: unknown): undefined => void errors.push(problemOf(error));
  await pLimit(READS_AT_ONCE).map(batches, async (key, place) =>
    visit((await removalsIn(store, key, query, tell).catch(tell)) ?? [], place),
  );
  return errors;
}

function mayAnswer(key: string, { until, runId, cluster }: HistoryQuery): boolean {
  const [, day = '', run, clusterFolder = ''] = key.split('/');
  return (
    (until === undefined || day <= dayOf(until - 1)) &&
    (!runId || run === runId) &&
    (!cluster || clusterFolder.startsWith(keyStartOf(cluster)))
  );
}

async function removalsIn(
  store: Store,
  key: string,
  query: HistoryQuery,
  tell: (error: unknown) => undefined,
): Promise<Removal[]> {
  const batch = await readBatch(store, key);
  if (!batch || !isAskedFor(batch.header, query)) return [];
  const entries = batch.entries(tell).filter((entry) => isMatch(entry, query));
  if (entries.length === 0) return [];

  const { savedAt: time, schemaVersion: _schemaVersion, ...sweep } = batch.header;
  const outcomesKey = key.slice(0, -BATCH_SUFFIX.length) + OUTCOMES_SUFFIX;
  const stored = await readJson(store, outcomesKey, outcomesSchema).catch(tell);
  return entries.flatMap(({ manifest, ...entry }) => {
    const recorded = stored?.outcomes[entry.uid];
    if (recorded === null)
      tell(unreadable(`the outcome of ${entry.name} in ${outcomesKey}`, 'it is not in the expected form'));
    const outcome = outcomeOf(recorded ?? undefined);
    return outcome ? [{ time, ...sweep, ...entry, ...outcome, ...(query.withManifests && { manifest }) }] : [];
  });
}

function isAskedFor({ savedAt, cluster }: BatchHeader, query: HistoryQuery): boolean {
  const time = Date.parse(savedAt);
  return time >= query.since && time < (query.until ?? Infinity) && (!query.cluster || isNamed(cluster, query.cluster));
}

function isMatch(entry: ArchiveEntry, { kind = entry.kind, name = '*', namespaces }: HistoryQuery): boolean {
  return (
    (typeof kind === 'string' ? entry.kind === kind : kind(entry)) &&
    matchesAny([name], entry.name) &&
    (!namespaces || matchesAny(namespaces, namespaceOf(entry) ?? ''))
  );
}

/** Undefined for an object that was saved and then surely left alone. */
function outcomeOf(recorded: ArchivedOutcome | undefined): Pick<Removal, 'outcome' | 'recordedAs'> | undefined {
  if (!recorded || recorded.unconfirmed) return { outcome: 'unknown' };
  const { outcome, accepted } = recorded;
  if (outcome === 'applied' || outcome === 'gone') return { outcome };
  if (!OUTCOMES.some((known) => known === outcome)) return { outcome: 'unknown', recordedAs: outcome };
  return accepted ? { outcome: 'terminating' } : undefined;
}
