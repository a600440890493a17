import { Failure } from './errors.ts';

/** Someone set `paused`. It is no failure. */
export class Paused extends Error {
  constructor() {
    super('kubesweep was paused');
  }
}

/** A deadline passed, or a person interrupted the run. */
export class OutOfTime extends Failure {}
