import { human } from '../base/duration.ts';
import type { Duration } from '../base/duration.ts';
import { change, doubt, keep } from './verdict.ts';
import type { Keep, Verdict } from './verdict.ts';

interface Wait<Code extends string> {
  since: number;
  after: Duration;
  /** What happened at `since`, such as "it completed". */
  event: string;
  waiting: Code;
  due: Code;
  /** Finer than `due`, for summaries. */
  cause?: string | undefined;
}

/** Deletes an object once it has waited long enough, and until then keeps it and says for how long. */
export function afterWaiting<Code extends string>(wait: Wait<Code>, now: number): Verdict<Code> {
  const { since, after, event, waiting, due, cause } = wait;
  const story = since > now ? `${event} in the future` : `${event} ${human(now - since)} ago`;
  return now > since + after.ms
    ? change('delete', due, story, since, since + after.ms, cause)
    : keep(waiting, `${story}, and is kept for ${after.toString()}`, since + after.ms);
}

/** `subject` is "it", or another object that the verdict turns on. */
export function writeTimeUnknown(subject = 'it'): Keep<'WriteTimeUnknown'> {
  return doubt(
    'WriteTimeUnknown',
    `${subject} has no managedFields, so when it was written is not known`,
    'Make a dump with `kubectl get --show-managed-fields`. In a cluster, `kubectl apply --server-side` starts the record.',
  );
}
