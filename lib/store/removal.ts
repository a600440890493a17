import { OUTCOMES } from '../contract/report.ts';
import type { ArchivedOutcome, ArchiveEntry, BatchHeader, RemovalOutcome } from './archive-format.ts';

export interface Removal extends Omit<ArchiveEntry, 'manifest'> {
  /** When its batch was saved, just before the change. */
  time: string;
  runId: string;
  cluster: BatchHeader['cluster'];
  policyDigest?: string | undefined;
  outcome: RemovalOutcome;
  /** The stored outcome, where it is one that this release does not know. */
  recordedAs?: string | undefined;
  /** These two are set where manifests were asked for. */
  manifest?: ArchiveEntry['manifest'] | undefined;
  batchKey?: string;
}

/** Undefined for an object that was saved and then surely left alone. */
export function outcomeOf(recorded: ArchivedOutcome | undefined): Pick<Removal, 'outcome' | 'recordedAs'> | undefined {
  if (!recorded || recorded.unconfirmed) return { outcome: 'unknown' };
  const { outcome, accepted } = recorded;
  if (outcome === 'applied' || outcome === 'gone') return { outcome };
  if (!OUTCOMES.some((known) => known === outcome)) return { outcome: 'unknown', recordedAs: outcome };
  return accepted ? { outcome: 'terminating' } : undefined;
}
