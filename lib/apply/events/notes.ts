import { groupBy } from '../../base/collections.ts';
import { SECOND, timeText } from '../../base/duration.ts';
import type { ActionType } from '../../contract/report.ts';
import type { Candidate } from '../../plan/decision.ts';
import type { Due } from '../../plan/forecast/due.ts';
import { keepCommand } from '../../plan/keep-command.ts';

/** The API server refuses a longer note. */
const MOST_BYTES = 1024;
const MOST_NAMED = 10;
const ELLIPSIS = '…';

const VERBS: Readonly<Record<ActionType, { will: string; did: string }>> = {
  delete: { will: 'delete', did: 'Deleted' },
  forceDelete: { will: 'force-delete', did: 'Force-deleted' },
  evict: { will: 'evict', did: 'Evicted' },
  removeCondition: { will: 'remove a condition from', did: 'Removed a condition from' },
};

/** What one workload lost, and why. Where that is too long, fewer objects are named, so that no name is cut. */
export function sweptNote(taken: readonly Candidate[], runId: string): string {
  const alike = groupBy(taken, (each) => `${each.verdict.action} ${each.resource.kind} ${causeOf(each)}`);
  const groups = [...alike.values()].toSorted((a, b) => b.length - a.length);
  const ending = ` Run ${runId}.`;
  const naming = (most: number): string => groups.map((group) => sentenceOn(group, most)).join(' ');
  let most = MOST_NAMED;
  while (most > 0 && Buffer.byteLength(naming(most) + ending) > MOST_BYTES) most -= 1;
  return fit(naming(most), ending);
}

/** When an object will go, why, and how to keep it. */
export function dueNote({ object, at }: Due): string {
  const { resource, verdict } = object;
  const time = timeText(Math.ceil(at / SECOND) * SECOND);
  return fit(
    `kubesweep will ${VERBS[verdict.action].will} this ${resource.kind} after ${time} (${causeOf(object)}).`,
    ` To keep it: ${keepCommand(object, [object.collector]).hint}`,
  );
}

function sentenceOn(group: readonly Candidate[], mostNamed: number): string {
  const [first] = group;
  if (!first) return '';
  const { resource, name, verdict } = first;
  const { did } = VERBS[verdict.action];
  if (group.length === 1 && mostNamed > 0)
    return `${did} ${resource.kind} ${name} (${causeOf(first)}): ${verdict.message.replace(/\.$/, '')}.`;
  const names = group.slice(0, mostNamed).map((each) => each.name);
  const rest = group.length > names.length ? ` and ${group.length - names.length} more` : '';
  const what = group.length === 1 ? resource.kind : pluralOf(first);
  return `${did} ${group.length} ${what} (${causeOf(first)})${names.length > 0 ? `: ${names.join(', ')}${rest}` : ''}.`;
}

/** The API's plural, with the capitals of the kind. */
function pluralOf({ resource: { kind, plural } }: Candidate): string {
  const stem = kind.slice(0, -1);
  return plural.startsWith(stem.toLowerCase()) ? stem + plural.slice(stem.length) : plural;
}

function causeOf({ rule, verdict }: Candidate): string {
  return rule === undefined ? (verdict.cause ?? verdict.reason) : `rule ${rule}`;
}

/** One line within the limit. `text` is cut before `ending` is. */
function fit(text: string, ending: string): string {
  const room = Math.max(MOST_BYTES - Buffer.byteLength(ending), Buffer.byteLength(ELLIPSIS));
  return cut((cut(text, room) + ending).replaceAll(/[\p{Cc}\p{Cf}]/gu, ' '), MOST_BYTES);
}

function cut(text: string, bytes: number): string {
  if (Buffer.byteLength(text) <= bytes) return text;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(bytes - Buffer.byteLength(ELLIPSIS)));
  return text.slice(0, read) + ELLIPSIS;
}
