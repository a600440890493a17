import type { Action } from './report.ts';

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
