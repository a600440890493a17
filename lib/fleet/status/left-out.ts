import { OWN_ACCOUNT } from '../../contract/account.ts';
import { parseClusterArn } from '../../contract/cluster.ts';
import type { Status } from '../../contract/status.ts';
import type { Run } from '../run.ts';
import { conditionOf } from './conditions.ts';
import type { Writer } from './conditions.ts';

// No run visits an account that the policy leaves out, so nothing else would ever end a failure in its statuses.

const LEFT_OUT = { status: 'Unknown', reason: 'LeftOut', message: 'the policy leaves this account out' } as const;

/** A cluster's account can be compared only with ids. */
export function knowsAccountIds({ accounts }: Pick<Run, 'accounts'>): boolean {
  return accounts.every(({ id }) => id !== OWN_ACCOUNT);
}

/** For a run that found every account of the fleet. A cluster that was fine keeps its last status. */
export function isNewlyLeftOut(status: Status, { accounts }: Pick<Run, 'accounts'>): boolean {
  const account = status.kind === 'Account' ? status.id : parseClusterArn(status.id)?.account;
  if (account === undefined || accounts.some(({ id }) => id === account)) return false;
  const ready = conditionOf(status, 'Ready');
  return status.kind === 'Account' ? ready?.reason !== LEFT_OUT.reason : status.down || ready?.status === 'False';
}

/** It has not recovered, so there is no news. If it comes back and fails, that is news again. */
export function leaveOut(status: Status, { runId, startedAt }: Writer): Status {
  const times = { lastProbeTime: startedAt, lastTransitionTime: startedAt };
  return {
    ...status,
    conditions: status.conditions.map(({ type }) => ({ type, ...LEFT_OUT, ...times })),
    lastRun: { runId, startedAt },
    down: false,
    unsent: [],
    blocked: undefined,
    blockedAlerted: false,
    unsentBlocked: [],
  };
}
