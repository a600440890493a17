import { promisify } from 'node:util';
import zlib from 'node:zlib';
import pLimit from 'p-limit';
import { compareText } from '../base/collections.ts';
import { problemOf } from '../base/errors.ts';
import { matchesAny } from '../base/match.ts';
import type { Problem } from '../base/problem.ts';
import { isNamed, parseClusterArn } from '../contract/cluster.ts';
import {
  ARCHIVE_FOLDER,
  BATCH_SUFFIX,
  entrySchema,
  headerSchema,
  OUTCOMES_SUFFIX,
  outcomesSchema,
} from './archive-format.ts';
import type { ArchiveEntry, BatchHeader, BatchOutcomes } from './archive-format.ts';
import { parseStored, readJson, unreadable } from './json.ts';
import { dayOf, slug } from './keys.ts';
import type { Store } from './store.ts';

const gunzip = promisify(zlib.gunzip);
const READS_AT_ONCE = 8;

export interface HistoryQuery {
  since: number;
  kind?: string | undefined;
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
  /**
   * `gone`: it was not there when the request, or a retry of it, arrived. `terminating`: the delete was accepted, and a
   * finalizer held it. `unknown`: the run ended, or the reply was lost, before the outcome was known.
   */
  outcome: 'applied' | 'gone' | 'terminating' | 'unknown';
  manifest?: ArchiveEntry['manifest'] | undefined;
}

export interface History {
  /** Newest first. */
  removals: Removal[];
  /** One for each file that could not be read. */
  errors: Problem[];
}

/** What was, or may have been, removed. Only the days asked for are listed, and only that cluster's files read. */
export async function readHistory(store: Store, query: HistoryQuery): Promise<History> {
  const keys = await store.list(ARCHIVE_FOLDER, dayOf(Math.max(query.since, 0)));
  const clusterName = query.cluster && (parseClusterArn(query.cluster)?.name ?? query.cluster);
  const batches = keys.filter(
    (key) => key.endsWith(BATCH_SUFFIX) && (!clusterName || key.includes(`/${slug(clusterName)}.`)),
  );

  const errors: Problem[] = [];
  const told = (error: unknown): undefined => void errors.push(problemOf(error));
  const found = await pLimit(READS_AT_ONCE).map(batches, (key) => readBatch(store, key, query, told).catch(told));
  const removals = found.flatMap((batch) => batch ?? []).toSorted((a, b) => compareText(b.time, a.time));
  return { removals, errors };
}

async function readBatch(
  store: Store,
  key: string,
  query: HistoryQuery,
  told: (error: unknown) => undefined,
): Promise<Removal[]> {
  const stored = await store.read(key);
  // It expired between the list and the read.
  if (!stored) return [];
  const text = await gunzip(stored.data).catch(() => Promise.reject(unreadable(key, 'it is not whole gzip')));
  const [first = '', ...lines] = text.toString().trimEnd().split('\n');
  const { runId, savedAt, cluster } = parseStored(key, first, headerSchema);
  if (Date.parse(savedAt) < query.since || (query.cluster && !isNamed(cluster, query.cluster))) return [];

  const entries = lines.map((line) => parseStored(key, line, entrySchema)).filter(matcherFor(query));
  if (entries.length === 0) return [];
  const recorded = await readJson(store, key.slice(0, -BATCH_SUFFIX.length) + OUTCOMES_SUFFIX, outcomesSchema).catch(
    told,
  );
  return entries.flatMap(({ manifest, ...entry }) => {
    const outcome = outcomeOf(recorded?.outcomes[entry.uid]);
    return outcome
      ? [{ time: savedAt, runId, cluster, ...entry, outcome, ...(query.withManifests && { manifest }) }]
      : [];
  });
}

function matcherFor({ kind, name = '*', namespaces }: HistoryQuery): (entry: ArchiveEntry) => boolean {
  const names = [name];
  return (entry) =>
    (!kind || entry.kind === kind) &&
    matchesAny(names, entry.name) &&
    (!namespaces || matchesAny(namespaces, entry.namespace ?? ''));
}

/** Undefined for an object that was saved and then surely left alone. */
function outcomeOf(recorded: BatchOutcomes['outcomes'][string] | undefined): Removal['outcome'] | undefined {
  if (!recorded || recorded.unconfirmed) return 'unknown';
  if (recorded.outcome === 'applied' || recorded.outcome === 'gone') return recorded.outcome;
  return recorded.accepted ? 'terminating' : undefined;
}
