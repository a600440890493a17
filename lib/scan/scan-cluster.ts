import pLimit from 'p-limit';
import type { Problem } from '../base/problem.ts';
import { COLLECTORS } from '../collectors/index.ts';
import type { CollectorName } from '../collectors/index.ts';
import type { JudgedObject, Judgement, Recheck } from '../collectors/scan.ts';
import { leadOf } from '../collectors/verdict.ts';
import type { Limits, Settings } from '../config/schema.ts';
import { readerOver } from '../kube/reader-over.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { isCandidate } from './candidate.ts';
import type { Candidate } from './candidate.ts';
import type { ChainRecheck } from './chain-recheck.ts';
import { CollectorScan } from './collector-scan.ts';
import type { Shared } from './collector-scan.ts';
import { scopeOf } from './guards.ts';
import type { Manifests } from './manifests.ts';
import { NamespaceScope } from './scope.ts';

export interface ScanRequest {
  settings: Settings;
  collectors: readonly CollectorName[];
  /** The namespaces that an event or flag narrowed the run to. */
  namespaces?: readonly string[] | undefined;
  /** Read every object whole and hold every verdict: the plain path, for `explain` and dumps. */
  isDetailed?: boolean;
  /** Unset: the API server's clock. */
  now?: number | undefined;
  manifests?: Manifests | undefined;
  onlyKind?: Shared['onlyKind'];
  onlyUids?: Shared['onlyUids'];
  upcoming?: Shared['upcoming'];
  /** Once this aborts, no collector that has found work waits for the others. */
  patience?: AbortSignal | undefined;
}

/** What the collectors made of one cluster. */
export interface ScanResult {
  /** Some collector read all that it needs. */
  isScanned: boolean;
  /** The litter, and in a detailed scan what stays too. An object is here once for each collector that judged it. */
  objects: JudgedObject[];
  kept: Record<string, number>;
  errors: unknown[];
  warnings: Problem[];
  /** All that must still say "change" at the moment of a candidate's write. */
  rechecksOf: (candidate: Candidate) => Recheck[];
}

const MOST_UNREADABLE_TOLD = 5;

/** Runs the collectors side by side. One that fails yields no verdicts, and stops no other. */
export async function scanCluster(reader: ClusterReader, request: ScanRequest): Promise<ScanResult> {
  const { settings, namespaces, isDetailed = false, now = reader.now, patience } = request;
  const scope = new NamespaceScope(reader, settings.namespaces, namespaces);
  const shared: Shared = { ...request, now, isDetailed, scope };
  const chainRechecks = new Map<string, ChainRecheck>();
  const result: ScanResult = {
    isScanned: false,
    objects: [],
    kept: {},
    errors: [],
    warnings: [],
    rechecksOf: (candidate) => rechecksOf(candidate, scope, chainRechecks.get(candidate.collector)),
  };

  // A slow collector is cut off only where that lets another one act.
  let hasWork = false;
  const unfinished = new Set<AbortController>();
  const cutOff = (): void => {
    if (hasWork && patience?.aborted) for (const reads of unfinished) reads.abort(patience.reason);
  };
  patience?.addEventListener('abort', cutOff);

  const active = request.collectors.filter((name) => !COLLECTORS[name].whyIdle?.(settings[name], reader.version));
  const scans = active.map(async (name) => {
    const reads = new AbortController();
    unfinished.add(reads);
    const scan = new CollectorScan(name, leavingRoom(reader.until(reads.signal), settings.limits), shared);
    const { judgements, chainRecheck } = (await scan.run().finally(() => unfinished.delete(reads))) ?? {};
    if (chainRecheck) chainRechecks.set(name, chainRecheck);
    hasWork ||= judgements?.some((each) => typeof each === 'object' && isCandidate(each) && !each.isTrial) ?? false;
    cutOff();
    return { scan, judgements };
  });
  for (const outcome of await Promise.allSettled(scans)) {
    if (outcome.status === 'rejected') result.errors.push(outcome.reason);
    else if (outcome.value.judgements) addTo(result, outcome.value.scan, outcome.value.judgements);
  }

  const { NamespaceUnknown } = result.kept;
  if (NamespaceUnknown)
    result.warnings.push({
      message: `kept ${NamespaceUnknown} objects whose Namespace was not seen, or not understood`,
    });
  result.warnings.push(...scope.warnings());
  return result;
}

/** One collector never takes every request in flight, or its API, if that hung, would hold up the reads of the others. */
function leavingRoom(reader: ClusterReader, { concurrency }: Limits): ClusterReader {
  const limit = pLimit(Math.max(concurrency - 1, 1));
  return readerOver(reader, {
    list: (...request) => limit(() => reader.list(...request)),
    get: (...request) => limit(() => reader.get(...request)),
  });
}

function addTo(
  result: ScanResult,
  { errors, warnings, unreadable }: CollectorScan,
  judgements: readonly Judgement[],
): void {
  const count = (reason: string): void => void (result.kept[reason] = (result.kept[reason] ?? 0) + 1);
  // An object that changed while it was being read can be seen twice.
  const byUid = new Map<string, JudgedObject>();
  for (const judgement of judgements) {
    if (typeof judgement === 'string') count(judgement);
    else byUid.set(judgement.uid, judgement);
  }
  for (const object of byUid.values()) {
    result.objects.push(object);
    if (object.verdict.decision === 'keep') count(leadOf(object.verdict).reason);
  }
  unreadable.forEach(() => count('Unreadable'));

  result.isScanned = true;
  result.errors.push(...errors);
  result.warnings.push(
    ...warnings,
    ...[...unreadable].slice(0, MOST_UNREADABLE_TOLD).map((each) => ({ message: `kept ${each}` })),
  );
}

function rechecksOf(candidate: Candidate, scope: NamespaceScope, ofChain: ChainRecheck | undefined): Recheck[] {
  const within = scopeOf(candidate.resource, candidate);
  return [within === undefined ? undefined : scope.recheck(within), candidate.recheck, ofChain?.(candidate)].filter(
    (each) => each !== undefined,
  );
}
