import * as z from 'zod';
import { isRecord } from '../base/collections.ts';
import { InputError } from '../base/errors.ts';
import { expected, mapOf, text, word } from '../base/values.ts';
import { COLLECTOR_NAMES } from '../collectors/index.ts';
import { MODES } from '../contract/event.ts';
import type { SweepEvent } from '../contract/event.ts';
import { namespacePattern } from '../kube/objects/names.ts';
import { formatPath } from './document.ts';
import { describeIssues } from './issues.ts';

const EXAMPLE =
  'a valid event is {} or {"mode": "plan", "clusters": ["prod"], "namespaces": ["shop"], "policies": ["pods"]}';

const ENVELOPE_KEYS = new Set(['version', 'id', 'account', 'time', 'region', 'resources', 'replay-name']);

/** An empty list could mean all or none. */
function choice<T>(item: z.ZodType<T>): z.ZodOptional<z.ZodArray<z.ZodType<T>>> {
  return z.array(item, expected('a list')).min(1, 'the list is empty; leave the key out to mean all').optional();
}

export const sweepEventSchema: z.ZodType<SweepEvent> = mapOf({
  mode: word(MODES).optional(),
  clusters: choice(text(/^\S+$/, 'a cluster name or ARN')),
  namespaces: choice(namespacePattern),
  policies: choice(word(COLLECTOR_NAMES)),
});

/** What an invocation asks for, from any form of event that the handlers take. */
export function parseEvent(event: unknown): SweepEvent {
  if (event === undefined || event === null || event === '') return {};
  if (isRecord(event) && 'detail-type' in event) return parseEventBridge(event);
  const parsed = sweepEventSchema.safeParse(event);
  if (parsed.success) return parsed.data;
  throw new InputError(...describeIssues(parsed.error, (path) => formatPath(['event', ...path])), EXAMPLE);
}

export interface Trigger {
  kind: 'schedule' | 'parameterChange' | 'request';
  /** EventBridge's, which stays the same when an event is tried again. */
  id?: string | undefined;
}

/** What sent an event that `parseEvent` took. */
export function triggerOf(event: unknown): Trigger {
  if (!isRecord(event) || !('detail-type' in event)) return { kind: 'request' };
  const id = typeof event.id === 'string' ? event.id : undefined;
  return { kind: event.source === 'aws.ssm' ? 'parameterChange' : 'schedule', id };
}

function parseEventBridge({ source, 'detail-type': type, detail, ...rest }: Record<string, unknown>): SweepEvent {
  // Settings beside or inside an envelope would be lost, and the run would be wider than its sender meant.
  const isBare = Object.keys(rest).every((key) => ENVELOPE_KEYS.has(key));
  if (isBare && source === 'aws.ssm' && type === 'Parameter Store Change') return { mode: 'plan' };
  const isSchedule = (source === 'aws.events' || source === 'aws.scheduler') && type === 'Scheduled Event';
  // Scheduler sends its empty detail as a string.
  const hasNoDetail = detail === '{}' || JSON.stringify(detail ?? {}) === '{}';
  if (isBare && isSchedule && hasNoDetail) return {};
  throw new InputError(
    "event: of EventBridge's events, only a plain Scheduled Event or Parameter Store Change is taken; set the target's input instead",
    EXAMPLE,
  );
}
