import { DEPLOYMENTS, REPLICA_SETS } from '../../kube/objects/resources.ts';
import type { Collector } from '../collector.ts';
import { keep } from '../verdict.ts';
import { REPLICA_SET_REASONS } from './judge.ts';
import { scanReplicaSets } from './scan.ts';
import { replicaSetSettings } from './settings.ts';
import type { ReplicaSetSettings } from './settings.ts';

export const replicaSets: Collector<ReplicaSetSettings> = {
  settings: replicaSetSettings,
  reasons: REPLICA_SET_REASONS,
  takes: 'old ReplicaSets',
  kinds: [REPLICA_SETS],
  rights: (possible) =>
    possible.some(({ after }) => after !== 'disabled')
      ? [
          { resource: REPLICA_SETS, verb: 'list', where: 'scope' },
          { resource: REPLICA_SETS, verb: 'delete', where: 'scope', applyOnly: true },
          { resource: DEPLOYMENTS, verb: 'list', where: 'scope' },
          { resource: DEPLOYMENTS, verb: 'get', where: 'scope' },
        ]
      : [],
  whyIdle: ({ after }) => (after === 'disabled' ? keep('Disabled', 'replicaSets.after is disabled') : undefined),
  scan: scanReplicaSets,
  suggestion: {
    settings: { after: '30d' },
    note: 'The current one and the newest old ones of each Deployment always stay, so `rollout undo` works.',
  },
  decidedBy: {
    Disabled: ['replicaSets.after'],
    RecentlyWritten: ['replicaSets.after'],
    RolloutHistory: ['replicaSets.keep'],
    OldReplicaSet: ['replicaSets.after', 'replicaSets.keep'],
  },
};
