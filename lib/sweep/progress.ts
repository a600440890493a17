import type { Execution } from '../apply/executor.ts';
import type { NotCopied } from '../apply/namespace-copy.ts';
import { Failure, isCausedBy } from '../base/errors.ts';
import type { Problem } from '../base/problem.ts';
import type { Frozen, KeptCount } from '../contract/report.ts';
import { PLANNED } from '../plan/choose.ts';
import type { Choice } from '../plan/choose.ts';
import type { Candidate } from '../plan/decision.ts';
import type { ScanResult } from '../plan/scan-cluster.ts';
import { undoWarnings } from '../plan/undo.ts';
import { ActionList } from './action-list.ts';

/** What happened in one cluster, as far as its sweep got. */
export class Progress {
  /** The API server answered and let us in. */
  isConnected = false;
  /** By its clock, once it has. */
  now: number | undefined;
  /** Some collector read all that it needs. */
  isScanned = false;
  /** Set where nothing went wrong but that the run had to stop. */
  cutOff: { hadTurn: boolean } | undefined;
  /** Set where a freeze makes it only plan. */
  frozen: Frozen | undefined;
  kept: Record<string, number> = {};
  keptBy: KeptCount[] = [];
  readonly list: ActionList;
  readonly errors: unknown[];
  readonly warnings: Problem[] = [];

  constructor(errors: unknown[] = [], mostDeferred?: number) {
    this.errors = errors;
    this.list = new ActionList(mostDeferred);
  }

  scanned({ isScanned, kept, keptBy, errors, warnings }: ScanResult, choice: Choice): void {
    this.isScanned = isScanned;
    this.kept = kept;
    this.keptBy = keptBy;
    this.errors.push(...errors, ...choice.errors);
    const trials = choice.held.flatMap(([litter, result]) => (result === PLANNED ? litter : []));
    this.warnings.push(...warnings, ...undoWarnings([...choice.queue, ...trials]));
  }

  /** `uncopied` are those that an apply would not delete after all. */
  planned(choice: Choice, uncopied: ReadonlyMap<Candidate, NotCopied> = new Map()): void {
    const cap = choice.cap + uncopied.size;
    this.list.addChoice(choice, (each, place) => uncopied.get(each)?.result ?? (place < cap ? PLANNED : undefined));
    this.errors.push(...[...uncopied.values()].flatMap(({ cause }) => cause ?? []));
  }

  applied(choice: Choice, { results, errors, warnings }: Execution): void {
    this.list.addChoice(choice, (candidate) => results.get(candidate));
    this.errors.push(...errors);
    this.warnings.push(...warnings);
  }

  /** The run stopped for `reason`. That is held against a cluster only if it had long enough to answer, and did not. */
  stopped(reason: unknown, { hadTimeToAnswer, hadTurn }: { hadTimeToAnswer: boolean; hadTurn: boolean }): void {
    const isByStop = (error: unknown): boolean => isCausedBy(error, (cause) => cause === reason);
    if (this.errors.length === 0 || !this.errors.every(isByStop)) return;
    if (!this.isConnected) {
      const isSilent = this.errors.some((error) => error instanceof Failure && error.kind === 'unreachable');
      if (isSilent && hadTimeToAnswer) return;
      this.errors.splice(0, Infinity, reason);
    }
    this.cutOff = { hadTurn };
  }
}
