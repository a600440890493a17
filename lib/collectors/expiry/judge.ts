import { human } from '../../base/duration.ts';
import { shorten } from '../../base/text.ts';
import { controllerOf } from '../../kube/objects/meta.ts';
import { isCopied, keyWritten, lastWritten } from '../../kube/objects/written.ts';
import type { WrittenMeta } from '../../kube/objects/written.ts';
import type { CodeOf, Reasons } from '../reasons.ts';
import { change, doubt, keep } from '../verdict.ts';
import type { Verdict } from '../verdict.ts';
import { writeTimeUnknown } from '../waiting.ts';
import type { Deployed } from './deployed.ts';
import { marksOn } from './marks.ts';
import type { Mark, Term } from './marks.ts';
import type { ExpirySettings } from './settings.ts';

export const EXPIRY_REASONS = {
  stays: {
    NoExpiryMark: 'it has no expiry mark that the policy honours',
    NotExpired: 'its expiry mark has not run out',
    RecentlyMarked: 'its expiry mark was written too recently',
  },
  goes: { Expired: 'its expiry mark has run out' },
  blocked: {},
} as const satisfies Reasons;

const LONGEST_QUOTE = 64;
const KYVERNO_PROPAGATION = 'cleanup.kyverno.io/propagation-policy';

interface Deadline {
  mark: Mark;
  runsOut: number;
  /** No sooner than the end of its grace. */
  goesAt: number;
}

/** `inside` is what a Namespace holds: deploying to it renews its `kubesweep/ttl`. */
export function judgeExpiry(
  metadata: WrittenMeta,
  inside: readonly Deployed[],
  { marks: tools, grace }: ExpirySettings,
  now: number,
): Verdict<CodeOf<typeof EXPIRY_REASONS>> {
  const found = marksOn(metadata, tools);
  if (found.length === 0) return keep('NoExpiryMark', `it has no expiry mark of ${tools.join(' or ')}`);
  const controller = controllerOf(metadata);
  if (controller)
    return keep('Controlled', `its mark may be a copy, since ${controller.kind} ${controller.name} controls it`);
  const originals = found.filter((mark) => !isCopied(metadata, mark));
  if (originals.length === 0) return keep('Controlled', 'its mark is a copy, which a controller wrote');
  // Beside another of our own marks, a copy can only put the end off.
  const hasOwn = originals.some(({ tool }) => tool === 'kubesweep');
  const marks = found.filter((mark) => originals.includes(mark) || (hasOwn && mark.tool === 'kubesweep'));
  const invalid = marks.find(({ term }) => !term);
  if (invalid)
    return doubt(
      'InvalidMark',
      `${quote(invalid)} cannot be understood`,
      `Write ${invalid.key} as ${invalid.expected}.`,
    );

  if (marks.some(({ tool }) => tool === 'kyverno') && metadata.annotations[KYVERNO_PROPAGATION] === 'Orphan')
    return doubt(
      'InvalidMark',
      `${KYVERNO_PROPAGATION}=Orphan asks that what it owns stay, and kubesweep would delete that too`,
      'Remove that annotation, or delete the object with kubectl delete --cascade=orphan.',
    );

  const own = lastWritten(metadata);
  if (own === undefined) return writeTimeUnknown();
  const isRenewable = marks.some(({ term }) => term && 'from' in term && term.from === 'lastWrite');
  const untimed = isRenewable ? inside.find(({ at }) => at === undefined) : undefined;
  if (untimed) return writeTimeUnknown(`${untimed.title} in it`);
  const lastWrite = inside.reduce((latest, { at = latest }) => Math.max(latest, at), own);

  const { mark, runsOut, goesAt } = decisive(
    marks.map((each) => {
      const end = endOf(each.term, { creation: metadata.creationTimestamp, lastWrite });
      const graceEnds = (keyWritten(metadata, each) ?? Infinity) + grace.ms;
      return { mark: each, runsOut: end, goesAt: Math.max(end, graceEnds) };
    }),
  );
  if (runsOut === Infinity) return keep('NotExpired', `${quote(mark)} never runs out`);
  if (now <= runsOut) return keep('NotExpired', `${quote(mark)} runs out in ${human(runsOut - now)}`, goesAt);
  if (now <= goesAt)
    return keep(
      'RecentlyMarked',
      `${quote(mark)} was written less than expiry.grace (${grace.toString()}) ago`,
      goesAt,
    );
  return change(
    'delete',
    'Expired',
    `${quote(mark)} ran out ${human(now - runsOut)} ago`,
    goesAt,
    goesAt,
    `Expired: ${mark.key}`,
  );
}

function endOf(term: Term | undefined, starts: Record<'creation' | 'lastWrite', number>): number {
  if (!term) return Infinity;
  return 'at' in term ? term.at : starts[term.from] + term.ttlMs;
}

/** Of our own marks the last to run out counts, so that adding one never hastens the end. Any other tool's is enough by itself. */
function decisive(deadlines: readonly Deadline[]): Deadline {
  const lastOwn = deadlines.filter(isOwn).toSorted((a, b) => b.goesAt - a.goesAt)[0];
  return deadlines
    .filter((each) => !isOwn(each) || each === lastOwn)
    .reduce((first, each) => (each.goesAt < first.goesAt ? each : first));
}

function isOwn({ mark }: Deadline): boolean {
  return mark.tool === 'kubesweep';
}

function quote({ key, value }: Mark): string {
  return `${key}=${shorten(value, LONGEST_QUOTE)}`;
}
