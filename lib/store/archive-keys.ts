import { MINUTE } from '../base/duration.ts';
import { parseClusterArn } from '../contract/cluster.ts';
import { ARCHIVE_FOLDER, COUNTS_FILE } from './archive-format.ts';
import { listDays } from './days.ts';
import type { Period } from './days.ts';
import { clusterKey, keyStartOf } from './keys.ts';
import type { Store } from './store.ts';

/** The steps of one run may each go by another machine's clock. */
const CLOCK_SKEW_MS = MINUTE;

export interface ArchivePart extends Period {
  runId?: string | undefined;
  /** A name or an ARN. */
  cluster?: string | undefined;
}

/** All that a run has archived until now. */
export function partOfRun({ runId, startedAt }: { runId: string; startedAt: string }): ArchivePart {
  return { runId, since: Date.parse(startedAt) - CLOCK_SKEW_MS, until: Date.now() + CLOCK_SKEW_MS };
}

/** The keys of the days, run and cluster that are asked for, in order. */
export function listArchive(store: Store, { runId, cluster, ...period }: ArchivePart): Promise<string[]> {
  const arn = parseClusterArn(cluster ?? '');
  // What was typed for a run's id is not always one, and must not lead out of the day's folder.
  const within = runId && /^[\w-]+$/.test(runId) ? `${runId}/${arn ? `${clusterKey(arn)}/` : ''}` : '';
  const clusterStart = cluster ? keyStartOf(cluster) : '';
  const isWanted = (path: string): boolean => {
    const [, , run, inRun] = path.split('/');
    return (!runId || run === runId) && (!inRun || inRun === COUNTS_FILE || inRun.startsWith(clusterStart));
  };
  return listDays(store, ARCHIVE_FOLDER, period, { within, isWanted });
}

/** `runFolder` ends with a slash, and `batch` is the rest of the key, less its suffix. */
export function parseBatchKey(key: string): { runFolder: string; cluster: string; batch: string; attempt: string } {
  const [, day, runId, cluster = '', file = ''] = key.split('/');
  const [name = ''] = file.split('.');
  const [attempt = ''] = name.split('-');
  return { runFolder: `${ARCHIVE_FOLDER}${day}/${runId}/`, cluster, batch: `${cluster}/${name}`, attempt };
}
