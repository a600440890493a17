import coerce from 'semver/functions/coerce.js';
import satisfies from 'semver/functions/satisfies.js';
import { unique } from '../../base/collections.ts';
import { human } from '../../base/duration.ts';
import { findCondition } from '../../kube/objects/meta.ts';
import type { Node } from '../../kube/objects/node.ts';
import type { CodeOf, Reasons } from '../reasons.ts';
import { change, keep } from '../verdict.ts';
import type { Verdict } from '../verdict.ts';
import type { NodeSettings } from './settings.ts';

export const NODE_REASONS = {
  stays: { NoStaleCondition: 'has no listed condition that is stale' },
  goes: { StaleCondition: 'has a listed condition that is stale' },
  blocked: {},
} as const satisfies Reasons;

type NodeVerdict = Verdict<CodeOf<typeof NODE_REASONS>>;
type Entry = NodeSettings['conditions'][number];

/** The entries whose range, if any, holds the server's version. Suffixes such as `-eks-1a2b3c` are ignored. */
export function entriesFor({ conditions }: NodeSettings, serverVersion: string | undefined): Entry[] {
  const version = coerce(serverVersion);
  return conditions.filter(
    ({ versions }) => versions === undefined || (version !== null && satisfies(version, versions)),
  );
}

/** `entries` are those for this server's version. */
export function judgeNode(node: Node, entries: readonly Entry[], now: number): NodeVerdict {
  const listed = entries.flatMap(({ type, heartbeatOlderThan = 'disabled' }) => {
    const condition = findCondition(node.status.conditions, type);
    if (!condition) return [];
    const heartbeat = condition.lastHeartbeatTime;
    if (heartbeatOlderThan === 'disabled') {
      // Nothing tells when the server was upgraded, so its last sign of life stands in. It is stale whatever that says.
      const lastSign = heartbeat ?? condition.lastTransitionTime ?? node.metadata.creationTimestamp;
      return [{ type, staleAfter: Math.min(lastSign, now - 1), why: 'obsolete on this server version' }];
    }
    // A condition that never had a heartbeat gives no evidence that its writer has gone.
    if (heartbeat === undefined) return [{ type, staleAfter: Infinity, why: 'no heartbeat to judge by' }];
    return [
      { type, staleAfter: heartbeat + heartbeatOlderThan.ms, why: `last heartbeat ${human(now - heartbeat)} ago` },
    ];
  });
  const describe = (conditions: typeof listed): string =>
    conditions.map(({ type, why }) => `${type}: ${why}`).join('; ');

  const stale = listed.filter(({ staleAfter }) => now > staleAfter);
  const firstStale = Math.min(...listed.map(({ staleAfter }) => staleAfter));
  if (stale.length === 0) {
    const message = describe(listed) || 'it has none of the conditions that are listed for this server version';
    return keep('NoStaleCondition', message, firstStale);
  }
  return {
    ...change('removeCondition', 'StaleCondition', describe(stale), firstStale),
    conditions: unique(stale.map(({ type }) => type)),
  };
}
