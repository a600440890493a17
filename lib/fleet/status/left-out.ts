import { parseClusterArn } from '../../contract/cluster.ts';
import type { Status } from '../../contract/status.ts';
import { OWN_ACCOUNT } from '../account.ts';
import type { Run } from '../run.ts';
import { conditionOf } from './conditions.ts';
import type { Writer } from './conditions.ts';

// No run visits a cluster that was deleted, or what the policy leaves out, so nothing else would ever end its failure.

const LEFT_OUT = 'LeftOut';

/**
 * For a status that a run did not visit, though it found every account of the fleet. A cluster that was fine keeps its
 * last status, and so does one that is swept through a kubeconfig.
 */
export function isNewlyLeftOut(status: Status, { accounts }: Pick<Run, 'accounts'>): boolean {
  const ready = conditionOf(status, 'Ready');
  if (status.kind === 'Account') return ready?.reason !== LEFT_OUT && accounts.every(({ id }) => id !== status.id);
  const account = parseClusterArn(status.id)?.account;
  const mayBeHidden = accounts.some(({ id, failures }) => failures.length > 0 && [account, OWN_ACCOUNT].includes(id));
  if (account === undefined || status.lastRun.isByContext || mayBeHidden) return false;
  return status.down || ready?.status === 'False' || Boolean(status.blocked?.overdue);
}

/** It has not recovered, so there is no news. If it comes back and fails, that is news again. */
export function leaveOut(status: Status, { runId, startedAt }: Writer, message = whyLeftOut(status)): Status {
  const condition = { reason: LEFT_OUT, message, lastProbeTime: startedAt, lastTransitionTime: startedAt };
  return {
    ...status,
    observedGeneration: status.generation,
    conditions: status.conditions.map(({ type }) => ({ type, status: 'Unknown', ...condition })),
    lastRun: { runId, startedAt },
    down: false,
    unsent: [],
    blocked: undefined,
    blockedAlerted: false,
    unsentBlocked: [],
  };
}

function whyLeftOut({ kind }: Status): string {
  return kind === 'Account' ? 'the policy leaves this account out' : 'it was deleted, or the policy leaves it out';
}
