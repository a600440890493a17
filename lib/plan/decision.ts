import type { Holding } from '../cluster/cascade.ts';
import type { Vantage } from '../cluster/vantage.ts';
import type { CollectorName } from '../collectors/index.ts';
import type { Proposal } from '../collectors/scan.ts';
import type { CollectorOptions } from '../collectors/section.ts';
import type { Block, Change, Verdict } from '../collectors/verdict.ts';
import type { OwnerReference } from '../kube/objects/meta.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { Subject } from '../protections/subject.ts';
import type { Saving } from '../store/saving.ts';
import type { Undo } from './undo.ts';

/** A collector, or one of its rules, in one sweep. */
export interface Proposer {
  collector: CollectorName;
  rule: string | undefined;
  options: CollectorOptions;
  vantage: Vantage;
  /** The policy named the kind, so the collector does not know what such objects own. */
  isForNamedKind: boolean;
  now: number;
  /** Ask every protection, and not only until one keeps the object. */
  isDetailed: boolean;
  /** Unset where nobody asks what could be undone. */
  saving: Saving | undefined;
}

/** A proposal with all that is needed to decide on it, now and again before the write. */
export interface Case extends Pick<Proposal, 'verdict' | 'confirm' | 'node'> {
  object: Subject;
  proposer: Proposer;
  /** It is only planned, even where the cluster applies. */
  isTrial: boolean;
}

/** What becomes of one version of one object, and on whose proposal. */
export interface Decision<V extends Verdict = Verdict> {
  collector: CollectorName;
  rule: string | undefined;
  resource: Resource;
  namespace: string | undefined;
  name: string;
  uid: string;
  resourceVersion: string;
  controller: OwnerReference | undefined;
  workload: OwnerReference | undefined;
  node: string | undefined;
  isTrial: boolean;
  verdict: V;
  /** It stays because a protection objects, and not merely because this collector has no use for it. */
  isProtected: boolean;
  /** For litter that would be deleted. */
  undo: Undo | undefined;
  /** For a Namespace that is litter. */
  holdings: readonly Holding[] | undefined;
  /** The finalizers that may hold it once it is deleted. */
  allowedFinalizers: readonly string[];
  /** What could not be read. */
  errors: readonly unknown[];
  /** To decide it again. They are most of its memory, so the executor empties this once the change is over. */
  cases: readonly Case[];
  /** Until then none of its facts is due to be read again, on the clock of `performance.now()`. */
  standsUntil: number;
}

/** An object that should be changed. Limits decide whether this run does so. */
export type Candidate = Decision<Change>;

export function isCandidate(decision: Decision): decision is Candidate {
  return decision.verdict.decision === 'change';
}

/** A report lists these: the candidates, and what is blocked. */
export function isLitter(decision: Decision): decision is Decision<Change | Block> {
  return decision.verdict.decision !== 'keep';
}
