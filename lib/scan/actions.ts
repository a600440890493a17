import type { Action } from '../contract/report.ts';
import type { Litter } from './candidate.ts';

/** What became of one action. */
export type Result = Pick<Action, 'outcome' | 'detail' | 'unconfirmed'>;

/** Litter as a report tells it. */
export function describe({
  collector,
  resource,
  namespace,
  name,
  uid,
  controller,
  verdict,
}: Litter): Omit<Action, keyof Result> {
  const { action, reason, message } = verdict;
  return {
    policy: collector,
    kind: resource.kind,
    namespace,
    name,
    uid,
    owner: controller && `${controller.kind}/${controller.name}`,
    action,
    ...('conditions' in verdict && { conditions: verdict.conditions?.slice() }),
    reason,
    message,
  };
}

export function actionOf(litter: Litter, { outcome, detail, unconfirmed }: Result): Action {
  return { ...describe(litter), outcome, ...(detail && { detail }), ...(unconfirmed && { unconfirmed }) };
}
