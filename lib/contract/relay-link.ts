import type { Hint } from '../base/advice.ts';
import type { Failure } from '../base/errors.ts';

export type Invoked =
  | { fate: 'returned'; payload: string }
  /** `busy` and `refused`: the function surely did not run. `lost`: it may have. */
  | { fate: 'busy' | 'refused' | 'lost'; failure: Failure };

/** A way to invoke one relay, for one sweep. It never repeats an invocation. */
export interface RelayLink {
  invoke(payload: string, signal: AbortSignal): Promise<Invoked>;
  close(): void;
}

/** A cluster's relay. */
export interface Relay {
  open(): Promise<RelayLink>;
  hints: { redeploy: Hint; blocked: string };
}
