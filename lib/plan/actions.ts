import { compareText } from '../base/collections.ts';
import type { Holding } from '../cluster/cascade.ts';
import type { Block, Change } from '../collectors/verdict.ts';
import type { Action } from '../contract/report.ts';
import type { OwnerReference } from '../kube/objects/meta.ts';
import type { Decision } from './decision.ts';

/** What became of one action. */
export type Result = Pick<Action, 'outcome' | 'detail' | 'unconfirmed' | 'hint' | 'commands'>;

/** Litter as a report and the archive tell it. */
export function describe(litter: Decision<Change | Block>): Omit<Action, keyof Result | 'trial'> {
  const { collector, rule, resource, namespace, name, uid, controller, workload, node, verdict } = litter;
  const { action, reason, message, cause = reason, since } = verdict;
  return {
    policy: collector,
    rule,
    kind: resource.kind,
    namespace,
    name,
    uid,
    owner: titleOf(controller),
    workload: titleOf(workload),
    node,
    action,
    conditions: verdict.decision === 'change' ? verdict.conditions?.slice() : undefined,
    reason,
    message,
    cause,
    // An annotation can name a time that no `Date` holds, and then this is null.
    since: new Date(since).toJSON() ?? undefined,
    undo: litter.undo?.level,
    along: litter.holdings && countsOf(litter.holdings),
  };
}

export function actionOf(litter: Decision<Change | Block>, result: Result): Action {
  const { verdict, isTrial } = litter;
  const { outcome, detail, unconfirmed } = result;
  const { hint, commands } = verdict.decision === 'block' ? verdict : result;
  // A spread would give each action a hidden class of its own, at five times the memory.
  return Object.assign(describe(litter), {
    outcome,
    trial: isTrial || undefined,
    detail,
    unconfirmed,
    hint,
    commands,
  });
}

/** Two groups can each have a kind of one name. */
function countsOf(holdings: readonly Holding[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const { resource, count } of holdings.toSorted((a, b) => compareText(a.resource.kind, b.resource.kind)))
    counts[resource.kind] = (counts[resource.kind] ?? 0) + count;
  return counts;
}

function titleOf(owner: OwnerReference | undefined): string | undefined {
  return owner && `${owner.kind}/${owner.name}`;
}
