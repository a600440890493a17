import type { Problem } from '../base/problem.ts';
import type { Mode } from './event.ts';
import type { Action } from './report.ts';

export interface ClusterDiff {
  name: string;
  arn?: string | undefined;
  context?: string | undefined;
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

export interface SettingChange {
  /** Such as `limits.maxChanges`, or `rules[NAME].after`. */
  key: string;
  /** Effective values. One that is unset is absent. */
  before?: unknown;
  after?: unknown;
  /** It may let more be deleted, or more be read. */
  weakens: boolean;
  /** The overrides or clusters that it changes for. Absent: the policy itself. */
  where?: string[] | undefined;
}

export interface NeededRight {
  /** As kubectl names it. */
  resource: string;
  verbs: string[];
  /** Absent: in the whole cluster. */
  namespace?: string | undefined;
  names?: string[] | undefined;
}

/** What `kubesweep diff -o json` prints. */
export interface Diff {
  settings: SettingChange[];
  /** Those that only the new policy needs. */
  rights: NeededRight[];
  clusters: ClusterDiff[];
  errors: Problem[];
  warnings: Problem[];
}
