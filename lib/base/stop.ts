import { Failure } from './errors.ts';

/** Someone set `paused`. It is no failure. */
export class Paused extends Error {
  constructor() {
    super('kubesweep was paused');
  }
}

/** A freeze began while a sweep was writing. It is no failure. */
export class FreezeBegan extends Error {
  constructor() {
    super('a freeze began');
  }
}

/** A deadline passed, or a person interrupted the run. */
export class OutOfTime extends Failure {}
