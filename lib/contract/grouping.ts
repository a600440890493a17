import { compareText, getOrAdd } from '../base/collections.ts';
import type { Action, KeptCount } from './report.ts';

// What like actions are summed by, in reports and archives of any release.

/** A Namespace counts under its own name, as it does for a policy's scope and for `-n`. */
export function namespaceOf({
  kind,
  namespace,
  name,
}: Pick<Action, 'kind' | 'namespace' | 'name'>): string | undefined {
  return namespace ?? (kind === 'Namespace' ? name : undefined);
}

/** Older reports know only the owner. */
export function workloadOf({ workload, owner }: Pick<Action, 'workload' | 'owner'>): string | undefined {
  return workload ?? owner;
}

/** Older reports know only the reason. A rule's name says more than the reason that all rules share. */
export function causeOf({ cause, reason, rule }: Pick<Action, 'cause' | 'reason' | 'rule'>): string {
  const words = cause ?? reason;
  return rule === undefined || words.includes(rule) ? words : `${words}: ${rule}`;
}

/** A number, or a few characters such as a hash, a time or the suffix of a `generateName`, which has no vowels. */
const GENERATED = /(?<=[-.])(?:\d+|v\d+$|(?=[a-z]*\d)[a-z\d]{5,}|[bcdfghj-np-tv-xz]{5,})(?![a-z\d])/g;

/** Stands in for the workload of an object that has none: `Pod/debug-*` for `debug-x7k2p`. */
export function stemOf({ kind, name }: Pick<Action, 'kind' | 'name'>): string {
  return `${kind}/${name.replaceAll(GENERATED, '*').replaceAll(/\*(?:[-.]\*)+/g, '*')}`;
}

/** One count for each collector, rule and reason, the most first. */
export function sumKeptCounts(counts: readonly KeptCount[]): KeptCount[] {
  const sums = new Map<string, KeptCount>();
  for (const each of counts)
    getOrAdd(sums, JSON.stringify([each.policy, each.rules, each.reason]), () => ({ ...each, count: 0 })).count +=
      each.count;
  return [...sums]
    .toSorted(([a, x], [b, y]) => y.count - x.count || compareText(a, b))
    .flatMap(([, sum]) => (sum.count > 0 ? sum : []));
}
