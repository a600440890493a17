import type { Problem } from '../base/problem.ts';
import type { Mode } from './event.ts';
import type { Action } from './report.ts';

export interface ClusterDiff {
  name: string;
  arn?: string | undefined;
  /** The changes that only the new policy makes. */
  added: Action[];
  /** Those that only the old one makes. */
  removed: Action[];
  /** Set where it differs. `changes` is how many the new policy has there in all. */
  mode?: { before: Mode | 'skipped'; after: Mode | 'skipped'; changes: number } | undefined;
  /** Only the new policy is over `limits.abortAbove`, so it changes nothing and its runs fail. */
  startsToAbort?: true | undefined;
  errors: Problem[];
  warnings: Problem[];
}

/** What `kubesweep diff -o json` prints. */
export interface Diff {
  clusters: ClusterDiff[];
  errors: Problem[];
  warnings: Problem[];
}
