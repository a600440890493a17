import type { Advice } from '../base/advice.ts';
import type { Problem } from '../base/problem.ts';
import type { PolicyName } from './event.ts';

/** What `kubesweep survey -o json` prints. */
export interface Survey {
  clusters: ClusterSurvey[];
  errors: Problem[];
  warnings: Problem[];
}

export interface ClusterSurvey {
  name: string;
  arn?: string | undefined;
  context?: string | undefined;
  /** The size of etcd's database file. Absent where it could not be read. */
  storageBytes?: number | undefined;
  /** The size at which etcd turns read-only. It is known only on EKS. */
  quotaBytes?: number | undefined;
  /** Those that have objects, the largest first. */
  kinds: KindCount[];
  litter: LitterCount[];
  stuck: Stuck[];
  /** Why the cluster could not be surveyed, or its litter not counted in full. A missing right is only a warning. */
  errors: Problem[];
  warnings: Problem[];
}

export interface KindCount {
  /** As kubectl names it. */
  resource: string;
  count: number;
  /** Those that can delete objects of this kind. */
  collectors: PolicyName[];
  /** It is large, and only a new rule could sweep it. */
  needsRule?: true | undefined;
}

export interface LitterCount {
  collector: PolicyName;
  /** What it would take, whatever the limits. */
  count: number;
  /** Litter that it would leave for a person. */
  blocked: number;
  /** In the policy. */
  state: 'on' | 'trial' | 'off';
  /** For one that is off: the cautious settings that it was counted with. */
  tried?: Readonly<Record<string, string>> | undefined;
  /** It could not read all that it needs, so there may be more. */
  incomplete?: true | undefined;
}

export interface Stuck extends Advice {
  kind: string;
  name: string;
  why: string;
  hint: string;
}
