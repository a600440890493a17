import pLimit from 'p-limit';
import { unique } from '../base/collections.ts';
import type { Problem } from '../base/problem.ts';
import { Cluster } from '../cluster/cluster.ts';
import { Scope } from '../cluster/scope.ts';
import { gatherErrors } from '../cluster/unread.ts';
import { COLLECTORS } from '../collectors/index.ts';
import type { CollectorName } from '../collectors/index.ts';
import { rulesBehind } from '../collectors/verdict.ts';
import { sumKeptCounts } from '../contract/grouping.ts';
import type { KeptCount } from '../contract/report.ts';
import { isAnyOf } from '../kube/objects/resources.ts';
import { readerOver } from '../kube/reader-over.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { arbitrate } from './arbitrate.ts';
import type { Unlisted } from './backlog.ts';
import { capOf } from './choose.ts';
import { CollectorScan } from './collector-scan.ts';
import type { CollectorRun } from './collector-scan.ts';
import { isCandidate } from './decision.ts';
import type { Decision } from './decision.ts';
import type { ScanRequest } from './request.ts';

/** What the collectors and the protections made of one cluster. */
export interface ScanResult {
  /** Some collector read all that it needs. */
  isScanned: boolean;
  /** The collectors that could not. */
  incomplete: CollectorName[];
  /** The litter that is held, and in a detailed scan what stays too. An object can be here once for each collector. */
  decisions: Decision[];
  unlisted: Unlisted[];
  kept: Record<string, number>;
  keptBy: KeptCount[];
  errors: unknown[];
  warnings: Problem[];
}

/** Runs the collectors side by side. One that fails yields no decisions, and stops no other that takes other kinds. */
export async function scanCluster(reader: ClusterReader, asked: ScanRequest): Promise<ScanResult> {
  const scan = await scanOnce(reader, asked);
  const crowding = asked.onlyCounts ? [] : crowdingIn(scan, asked);
  if (crowding.length === 0) return scan;
  // What is pinned takes no place in a backlog. Notice has been given already.
  const pinnedUids = new Set([...(asked.pinnedUids ?? []), ...crowding]);
  return scanOnce(reader, { ...asked, pinnedUids, upcoming: undefined });
}

/**
 * One collector's backlog can fill up with objects that another collector blocks or protects. Where that leaves too few
 * candidates to fill the cap, this gives the uids of those objects.
 */
function crowdingIn({ decisions, unlisted }: ScanResult, { settings }: ScanRequest): string[] {
  const isDue = (decision: Decision): boolean => isCandidate(decision) && !decision.isTrial;
  if (unlisted.every(({ line }) => line !== 'candidate')) return [];
  const due = new Set(
    arbitrate(decisions)
      .filter(isDue)
      .map(({ uid }) => uid),
  );
  if (due.size >= capOf(settings.limits) || decisions.every((each) => !isDue(each) || due.has(each.uid))) return [];
  return decisions.filter(({ uid }) => !due.has(uid)).map(({ uid }) => uid);
}

async function scanOnce(reader: ClusterReader, asked: ScanRequest): Promise<ScanResult> {
  const { settings, namespaces, now = reader.now, slowReadDeadline } = asked;
  const collectors = asked.collectors.filter((name) => !COLLECTORS[name].whyIdle?.(settings[name], reader.version));
  const request = { ...asked, collectors, now };
  const cluster = new Cluster(reader, new Scope(reader, settings.namespaces, namespaces), settings.limits.concurrency);

  // A slow collector is cut off only where that lets another one act.
  let hasWork = false;
  const unfinished = new Set<AbortController>();
  const cutOff = (): void => {
    if (hasWork && slowReadDeadline?.aborted) for (const reads of unfinished) reads.abort(slowReadDeadline.reason);
  };
  slowReadDeadline?.addEventListener('abort', cutOff);

  const parts = collectors.map(async (name) => {
    const reads = new AbortController();
    const own = readerFor(reader.until(reads.signal), request);
    const run: CollectorRun = {
      name,
      request,
      cluster,
      reader: own,
      cutOff: reads.signal,
      dockets: [],
      unjudged: [],
      errors: [],
      warnings: [],
    };
    unfinished.add(reads);
    const part = await runCollector(run);
    unfinished.delete(reads);
    hasWork ||= part.decisions.some((decision) => isCandidate(decision) && !decision.isTrial);
    cutOff();
    return { part, unjudged: run.unjudged };
  });
  const done = await Promise.all(parts);

  // A collector that failed might have blocked what another one chose.
  const unjudged = done.flatMap((each) => each.unjudged);
  const all = done.map(({ part }) => part);
  const decisions = all.flatMap((part) => part.decisions);
  const isWithheld = (decision: Decision): boolean => isCandidate(decision) && isAnyOf(unjudged, decision.resource);
  const keptBy = sumKeptCounts([
    ...all.flatMap((part) => part.keptBy),
    ...decisions
      .filter(isWithheld)
      .map((each) => ({ policy: each.collector, rules: rulesBehind(each), reason: 'Unreadable', count: 1 })),
  ]);
  const kept: Record<string, number> = {};
  for (const { reason, count } of keptBy) kept[reason] = (kept[reason] ?? 0) + count;
  const unseen = { message: `kept ${kept.NamespaceUnknown} objects whose Namespace was not seen, or not understood` };
  return {
    isScanned: all.some(({ isScanned }) => isScanned),
    incomplete: collectors.filter((_, at) => all[at]?.errors.length),
    decisions: decisions.filter((decision) => !isWithheld(decision)),
    unlisted: all.flatMap(({ unlisted }) => unlisted),
    kept,
    keptBy,
    errors: gatherErrors(unique(all.flatMap(({ errors }) => errors))),
    warnings: [
      ...all.flatMap(({ warnings }) => warnings),
      ...(kept.NamespaceUnknown ? [unseen] : []),
      ...cluster.warnings(),
    ],
  };
}

async function runCollector(run: CollectorRun): Promise<Omit<ScanResult, 'incomplete' | 'kept'>> {
  const { name, request } = run;
  const scan = new CollectorScan(run);
  const isScanned = await scan
    .complete(() => COLLECTORS[name].scan(scan, request.settings[name]))
    .catch((error: unknown) => {
      run.errors.push(error);
      return false;
    });
  const backlogs = run.dockets.map(({ backlog }) => backlog.close());
  return {
    isScanned,
    decisions: backlogs.flatMap(({ decisions }) => decisions),
    unlisted: backlogs.flatMap(({ unlisted }) => unlisted),
    keptBy: run.dockets.flatMap(({ kept }) => [...kept.values()].map((each) => ({ policy: name, ...each }))),
    errors: [...run.errors, ...run.dockets.flatMap(({ errors }) => [...errors])],
    warnings: [...run.warnings, ...run.dockets.flatMap(({ doubts }) => doubts.warnings())],
  };
}

/** One collector never takes every request in flight, or its API, if that hung, would hold up the reads of the others. */
function readerFor(reader: ClusterReader, { settings, onHeld }: ScanRequest): ClusterReader {
  const limit = pLimit(Math.max(settings.limits.concurrency - 1, 1));
  const takeSlot = (): Promise<() => void> =>
    new Promise((taken) => void limit(() => new Promise<void>((release) => taken(release))));
  return readerOver(reader, {
    async list(resource, options, pick) {
      let release = await takeSlot();
      // Between two pages, decisions may need the slot for reads of their own.
      const onPage = async (resourceVersion: string | undefined): Promise<void> => {
        release();
        await options.onPage?.(resourceVersion);
        release = await takeSlot();
      };
      const counting: typeof pick = (item) => {
        const picked = pick(item);
        if (picked !== undefined) onHeld?.(1);
        return picked;
      };
      return reader.list(resource, { ...options, onPage }, counting).finally(() => release());
    },
    get: (...request) => limit(() => reader.get(...request)),
  });
}
