import { isRecord } from '../base/collections.ts';
import { Duration } from '../base/duration.ts';
import { matchesAny } from '../base/match.ts';

type Test = (before: unknown, after: unknown) => boolean;

/** `disabled` is more than any number. An unset value is NaN, which no comparison can clear. */
function amountOf(value: unknown): number {
  return value === 'disabled' ? Infinity : value instanceof Duration ? value.ms : Number(value);
}

function itemsOf(value: unknown): string[] {
  const items: unknown[] = Array.isArray(value) ? value : isRecord(value) ? Object.entries(value) : [];
  return items.map((item) => JSON.stringify(item));
}

const falls: Test = (before, after) => !(amountOf(after) >= amountOf(before));
const rises: Test = (before, after) => falls(after, before);
const loses: Test = (before, after) => itemsOf(before).some((item) => !itemsOf(after).includes(item));
const gains: Test = (before, after) => !before || !after || loses(after, before);

/** By the patterns of their keys: how a setting must change to let more be deleted, or more be read. The first match decides. */
const WEAKENS_WHEN: readonly [keys: string[], test: Test][] = [
  [['via', 'proxyUrl', 'alerts.*', 'events.*', 'limits.concurrency', 'limits.*Timeout'], () => false],
  [['clusters.roleName', 'clusters.externalId'], () => false],
  [['limits.*', '*.outageAbove'], rises],
  [['*.keep'], (before = 0, after = 0) => falls(before, after)],
  [['*.after', '*After', '*.grace', 'revisions.retain*', 'revisions.*Revisions', 'revisions.lastPinned.*'], falls],
  [['freeze', '*.exclude', '*.excludeAccounts', '*.labels', '*.tags'], loses],
  [['*.include', '*.namespaces', '*.finalizers', '*unchecked', '*.resources', '*.marks'], gains],
  [['*.reasons', '*.ownerKinds', '*.conditions'], gains],
  [['*.enabled', '*deleteVolumes', '*.deleteManaged', '*.disrupted'], (_, after) => after !== false],
  [['*.keepRunning'], (_, after) => after !== true],
  // One way more can be read in the store, and the other way less can be undone.
  [['archive.*'], () => true],
  [['mode', '*.mode'], (before, after) => before !== 'apply' && after !== 'plan'],
  // A whole rule, which is new or gone.
  [['rules[*]'], (_, after) => isRecord(after) && after.mode === 'apply'],
];

/** Where that cannot be told, as of an edited expression, the change counts as one that does. */
export function weakens(key: string, before: unknown, after: unknown): boolean {
  const [, test] = WEAKENS_WHEN.find(([keys]) => matchesAny(keys, key)) ?? [];
  return test?.(before, after) ?? true;
}
