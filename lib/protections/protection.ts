import type { Hint } from '../base/advice.ts';
import type { Evidence } from '../cluster/evidence.ts';
import type { CollectorOptions } from '../collectors/section.ts';
import type { Block, Change, Guard } from '../collectors/verdict.ts';
import type { Subject } from './subject.ts';

/** What each protection is asked: may this be done to this object? */
export interface Question {
  object: Subject;
  /** What a collector proposes. */
  wanted: Change | Block;
  /** The settings of that collector, or of its rule. */
  options: CollectorOptions;
  now: number;
  evidence: Evidence;
}

/** The object is litter all the same, and a person must deal with it. */
export interface Obstacle {
  blocks: true;
  reason: string;
  message: string;
  /** The safe next step. */
  hint: Hint;
  /** Since when it has stood in the way, where that is later than the object fell due. */
  dueAt?: number;
}

/** A guard makes the object stay, and an obstacle blocks it. */
export type Objection = Guard | Obstacle;

export type Protection = (question: Question) => Objection[] | Promise<Objection[]>;

export function isObstacle(objection: Objection): objection is Obstacle {
  return 'blocks' in objection;
}
