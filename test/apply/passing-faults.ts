import { faults } from '../support/index.ts';
import type { Fault } from '../support/index.ts';

/** Every kind of fault that a retry gets past. */
export const PASSING_FAULTS: Fault[] = [
  { reset: 'before' },
  { reset: 'after' },
  { reset: 'midBody' },
  faults.throttle(0),
  faults.status(500),
  faults.status(503),
  faults.gatewayPage(502),
  faults.gatewayPage(504),
  faults.gatewayPage(200),
  faults.gatewayPage(404),
];
