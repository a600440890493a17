import { Logger } from '@aws-lambda-powertools/logger';
import { Metrics, MetricUnit } from '@aws-lambda-powertools/metrics';
import { getOrAdd, groupBy, inTurns } from '../base/collections.ts';
import { problemOf } from '../base/errors.ts';
import type { Problem } from '../base/problem.ts';
import type { Trigger } from '../config/event.ts';
import { clusterId } from '../contract/cluster.ts';
import type { ClusterIdentity } from '../contract/cluster.ts';
import type { SweepEvent } from '../contract/event.ts';
import { sumTotals } from '../contract/report.ts';
import type { Action, ClusterReport, Totals } from '../contract/report.ts';
import type { Run } from '../fleet/run.ts';
import type { ClosedRun } from '../fleet/sweep-fleet.ts';
import type { ClusterResult } from '../sweep/result.ts';

/** A schedule plans the same objects run after run, and logs are paid for by the byte. The stored report has them all. */
const PLANNED_SAMPLE = 3;

/** JSON log lines and CloudWatch's embedded metrics. */
export class Telemetry {
  readonly #logger: Logger;
  readonly #metrics: Metrics;
  readonly #perCluster: boolean;
  #mostPlanned = PLANNED_SAMPLE;

  constructor({ stack, requestId, perCluster }: { stack: string; requestId: string; perCluster: boolean }) {
    this.#logger = new Logger({ serviceName: stack, persistentKeys: { requestId } });
    this.#metrics = new Metrics({ namespace: 'kubesweep', serviceName: stack });
    this.#perCluster = perCluster;
  }

  setRun(runId: string): void {
    this.#logger.appendKeys({ runId });
  }

  /** A plan that an event asked for is logged whole. */
  setEvent({ mode }: SweepEvent): void {
    this.#mostPlanned = mode === 'plan' ? Infinity : PLANNED_SAMPLE;
  }

  /** Logged as it happens, so that the line is there even if the invocation dies. */
  change(cluster: ClusterIdentity, { message, ...action }: Action): void {
    // What was never tried is no change, and may be thousands of lines on every run.
    if (action.outcome === 'deferred' && !action.unconfirmed) return;
    this.#logger[action.outcome === 'failed' ? 'error' : 'info']('change', {
      cluster: clusterId(cluster),
      ...action,
      why: message,
    });
  }

  cluster({ report, findings: { blocked } }: ClusterResult): void {
    const { mode, status, reason, totals, kept, errors, warnings, actions } = report;
    const cluster = clusterId(report);
    const planned = groupBy(
      actions.filter(({ outcome }) => outcome === 'planned'),
      ({ action, cause }) => `${action} ${cause}`,
    );
    const logged = inTurns([...planned.values()]).slice(0, this.#mostPlanned);
    for (const action of logged) this.change(report, action);
    if (blocked?.count) {
      const { isWhole: _isWhole, ...blockage } = blocked;
      this.#logger[blockage.overdue > 0 ? 'warn' : 'info']('blocked', { cluster, ...blockage });
    }
    this.#problems({ cluster }, errors, warnings);
    const notLogged = totals.planned - logged.length || undefined;
    this.#logger.info('cluster swept', { cluster, mode, status, reason, totals, kept, notLogged });
  }

  run({ report, results, excused }: ClosedRun, run: Run, event: SweepEvent): void {
    const { status, totals, durationMs, errors, warnings, clusters } = report;
    this.#problems({}, errors, warnings);
    this.#logger.info('run finished', { status, totals, durationMs, clusters: clusters.length });

    const sawFleet = !event.clusters && status !== 'paused';
    const isWhole = sawFleet && !run.isNarrowed;
    const hasFailed = (cluster: ClusterReport): boolean =>
      ['failed', 'partial'].includes(cluster.status) && !excused.has(cluster);
    const failed = clusters.filter(hasFailed).length;
    this.#metrics.addMetric('Duration', MetricUnit.Milliseconds, durationMs);
    this.#count(
      {},
      {
        Sweeps: Number(isWhole && clusters.some((cluster) => cluster.status !== 'skipped')),
        ...(isWhole && { Clusters: clusters.length }),
        ...(excused.size > 0 && { UnfinishedClusters: excused.size }),
        // A zero clears an alarm, so only a run that would have met the fault writes one.
        ...((failed > 0 || (isWhole && run.errors.length === 0)) && { FailedClusters: failed }),
        ...((errors.length > 0 || sawFleet) && { RunErrors: errors.length }),
      },
    );
    const byPolicy = new Map<string, Totals[]>();
    for (const { changes } of results)
      for (const [policy, counts] of Object.entries(changes)) getOrAdd(byPolicy, policy, () => []).push(counts);
    for (const [Policy, parts] of byPolicy) {
      for (const [Outcome, Changes] of Object.entries(sumTotals(parts)))
        if (Changes > 0) this.#count({ Policy, Outcome }, { Changes });
    }
    for (const cluster of this.#perCluster ? clusters : []) {
      this.#count(
        { Cluster: clusterId(cluster) },
        { ClusterChanges: cluster.totals.applied, ClusterFailed: Number(hasFailed(cluster)) },
      );
    }
  }

  /** One plan for a burst of changes is as it should be. A schedule that is shorter than a run is worth knowing of. */
  skipped(why: string, { kind }: Trigger): void {
    this.#logger[kind === 'schedule' ? 'warn' : 'info']('run skipped', { why });
    if (kind === 'schedule') this.#count({}, { Overlaps: 1 });
  }

  warn(error: unknown): void {
    this.#problems({}, [], [problemOf(error)]);
  }

  couldNotStart(error: unknown): void {
    this.#problems({}, [problemOf(error)], []);
    this.#count({}, { RunErrors: 1 });
  }

  #problems(keys: { cluster?: string }, errors: readonly Problem[], warnings: readonly Problem[]): void {
    for (const { message, hint } of errors) this.#logger.error(message, { ...keys, hint });
    for (const { message, hint } of warnings) this.#logger.warn(message, { ...keys, hint });
  }

  #count(dimensions: Record<string, string>, counts: Record<string, number>): void {
    for (const [name, value] of Object.entries(dimensions)) this.#metrics.addDimension(name, value);
    for (const [name, value] of Object.entries(counts)) this.#metrics.addMetric(name, MetricUnit.Count, value);
    this.#metrics.publishStoredMetrics();
  }
}
