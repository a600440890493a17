import type { Execution } from '../apply/executor.ts';
import type { Problem } from '../base/problem.ts';
import { PLANNED } from '../scan/choose.ts';
import type { Choice } from '../scan/choose.ts';
import type { ScanResult } from '../scan/scan-cluster.ts';
import { ActionList } from './action-list.ts';

/** What happened in one cluster, as far as its sweep got. */
export class Progress {
  /** The API server answered and let us in. */
  isConnected = false;
  /** Some collector read all that it needs. */
  isScanned = false;
  kept: Record<string, number> = {};
  readonly list: ActionList;
  readonly errors: unknown[];
  readonly warnings: Problem[] = [];

  constructor(errors: unknown[] = [], mostActions?: number) {
    this.errors = errors;
    this.list = new ActionList(mostActions);
  }

  scanned({ isScanned, kept, errors, warnings }: ScanResult, choice: Choice): void {
    this.isScanned = isScanned;
    this.kept = kept;
    this.errors.push(...errors, ...choice.errors);
    this.warnings.push(...warnings);
  }

  planned(choice: Choice): void {
    this.list.addChoice(choice, (_, place) => (place < choice.cap ? PLANNED : undefined));
  }

  applied(choice: Choice, { results, errors, warnings }: Execution): void {
    this.list.addChoice(choice, (candidate) => results.get(candidate));
    this.errors.push(...errors);
    this.warnings.push(...warnings);
  }
}
