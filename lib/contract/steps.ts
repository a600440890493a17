import type { RunStatus, Totals } from './report.ts';

// What the Step Functions handlers hand to each other. Keys are S3 keys in the store's bucket.

export interface DiscoverOutput {
  runId: string;
  bucket: string;
  /** A JSON array of `WorkerInput`, for a Distributed Map's item reader. */
  itemsKey: string;
}

export interface WorkerInput {
  runId: string;
  index: number;
}

export interface WorkerOutput {
  key: string;
}

export interface SummarizeOutput {
  runId: string;
  status: RunStatus;
  totals: Totals;
  /** The stored report. Empty where the run was skipped. */
  key: string;
  /** Why nothing was swept, where another run does this one's work. */
  skipped?: string | undefined;
}
