import { posix } from 'node:path';
import pLimit from 'p-limit';
import * as z from 'zod';
import { compareText, groupBy } from '../base/collections.ts';
import { SECOND } from '../base/duration.ts';
import { problemOf } from '../base/errors.ts';
import type { Problem } from '../base/problem.ts';
import { MODES } from '../contract/event.ts';
import { problemSchema, reportSchema, totalsSchema } from '../contract/report-schema.ts';
import type { Report } from '../contract/report.ts';
import { dayFolders, listDays } from './days.ts';
import type { Period } from './days.ts';
import { readJson } from './json.ts';
import { dayOf } from './keys.ts';
import type { Store } from './store.ts';

// Reading back the reports that runs have stored.

const FOLDER = 'reports/';
/** One report can be tens of megabytes. */
const READS_AT_ONCE = 4;

/** A report without its actions, which are dropped unread. Any status is taken, since a later release may have more. */
const summarySchema = z
  .object({
    schemaVersion: z.literal(1),
    runId: z.string(),
    startedAt: z.iso.datetime(),
    durationMs: z.number(),
    status: z.string(),
    totals: totalsSchema,
    errors: z.array(problemSchema),
    clusters: z.array(z.object({ mode: z.enum(MODES), status: z.string(), errors: z.array(problemSchema) })),
  })
  .transform(({ schemaVersion: _schemaVersion, errors, clusters, ...run }) => ({
    ...run,
    /** `apply` where any cluster applied. Absent where none was swept. */
    mode: MODES.findLast((mode) => clusters.some((cluster) => cluster.mode === mode && cluster.status !== 'skipped')),
    clusters: clusters.length,
    failedClusters: clusters.filter(({ status }) => status === 'failed' || status === 'partial').length,
    firstError: [...errors, ...clusters.flatMap((cluster) => cluster.errors)][0]?.message,
  }));
export type RunSummary = z.output<typeof summarySchema>;

/** Newest first. */
export async function readRuns(store: Store, period: Period): Promise<{ runs: RunSummary[]; errors: Problem[] }> {
  const { since, until = Infinity } = period;
  const keys = (await listDays(store, FOLDER, period)).filter(isReportKey).filter((key) => {
    const second = secondOf(runIdOf(key));
    return second === undefined || (second + SECOND > since && second < until);
  });
  const errors: Problem[] = [];
  const read = await pLimit(READS_AT_ONCE).map(keys, (key) =>
    readJson(store, key, summarySchema).catch((error: unknown) => void errors.push(problemOf(error))),
  );
  const runs = read
    .filter((run) => run !== undefined)
    .filter(({ startedAt }) => Date.parse(startedAt) >= since && Date.parse(startedAt) < until);
  return { runs: runs.toSorted(newestFirst), errors };
}

/** Undefined where the store has none of that id. */
export async function readReport(store: Store, runId: string): Promise<Report | undefined> {
  const second = secondOf(runId);
  return second === undefined ? undefined : readJson(store, `${FOLDER}${dayOf(second)}/${runId}.json`, reportSchema);
}

/** The latest that can be read, and an error for each later one that cannot. */
export async function readLatestReport(store: Store): Promise<{ report: Report | undefined; errors: Problem[] }> {
  const errors: Problem[] = [];
  for (const day of (await dayFolders(store, FOLDER, { since: 0 })).toReversed()) {
    const keys = (await store.list(day)).filter(isReportKey).toReversed();
    // An id tells only the second.
    for (const together of groupBy(keys, (key) => secondOf(runIdOf(key)) ?? key).values()) {
      const read = await pLimit(READS_AT_ONCE).map(together, (key) =>
        readJson(store, key, reportSchema).catch((error: unknown) => void errors.push(problemOf(error))),
      );
      const [report] = read.filter((each) => each !== undefined).toSorted(newestFirst);
      if (report) return { report, errors };
    }
  }
  return { report: undefined, errors };
}

/** When a run began, to the second. Undefined for text that is no run's id. */
export function secondOf(runId: string): number | undefined {
  const form = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z-[0-9a-f]{8}$/;
  const time = form.test(runId) ? Date.parse(runId.replace(form, '$1-$2-$3T$4:$5:$6Z')) : Number.NaN;
  return Number.isNaN(time) ? undefined : time;
}

function isReportKey(key: string): boolean {
  return key.endsWith('.json');
}

function runIdOf(key: string): string {
  return posix.basename(key, '.json');
}

function newestFirst(a: { startedAt: string }, b: { startedAt: string }): number {
  return compareText(b.startedAt, a.startedAt);
}
