import type { Allowance } from '../kube/allowance.ts';

/** One sweep's share of the run's memory. Sizes are estimates, in bytes. */
export interface MemoryShare {
  /** Aborts when the scan has outgrown the share. Nothing was written by then, and the sweep is run again later. */
  readonly outgrown: AbortSignal;
  /** For the decisions that are being made. */
  readonly places: Allowance;
  /** The cluster has answered, and its scan holds this much so far. */
  hold(bytes: number): void;
  /** The scan is over, and the share is kept from here on. Throws where it was outgrown. */
  settle(): void;
  /** Whether the sweep has run for at least as long as it waited. */
  hasHadTurn(): boolean;
}
