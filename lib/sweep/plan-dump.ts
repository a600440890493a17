import { COLLECTORS, namedKindsOf } from '../collectors/index.ts';
import { frozenAt } from '../config/calendar.ts';
import type { ClusterReport } from '../contract/report.ts';
import type { DumpReader } from '../kube/dump/reader.ts';
import { choose } from '../plan/choose.ts';
import { scanCluster } from '../plan/scan-cluster.ts';
import { savingOf } from '../store/saving.ts';
import { Progress } from './progress.ts';
import { resultOf } from './result.ts';
import type { SweepOptions } from './sweep-cluster.ts';
import type { ClusterSweep } from './target.ts';

/** Plans from a dump, by the code that plans from a cluster. */
export async function planDump(
  sweep: ClusterSweep,
  reader: DumpReader,
  { aheadMs = 0, futureStore }: Pick<SweepOptions, 'aheadMs' | 'futureStore'> = {},
): Promise<ClusterReport> {
  const { settings, namespaces } = sweep;
  const collectors = sweep.collectors.filter(
    (name) => COLLECTORS[name].kinds.some((kind) => reader.has(kind)) || namedKindsOf(settings, name).length > 0,
  );
  const now = reader.now + aheadMs;
  const scan = await scanCluster(reader, {
    settings,
    collectors,
    namespaces,
    isDetailed: true,
    saving: savingOf(futureStore, settings.archive),
    now,
  });
  const choice = choose(scan, settings.limits);

  const progress = new Progress();
  progress.frozen = frozenAt(settings.freeze, now);
  progress.scanned(scan, choice);
  progress.planned(choice);
  progress.warnings.push(...reader.warnings);
  if (collectors.length === 0)
    progress.warnings.push({ message: 'the dump holds nothing that these collectors judge' });
  return resultOf(sweep, progress).report;
}
