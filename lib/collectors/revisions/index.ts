import { unique } from '../../base/collections.ts';
import { SERVING } from '../../kube/objects/knative.ts';
import { AUTOSCALERS, CONFIG_MAPS, CONFIGURATIONS, REVISIONS, ROUTES, SERVICES } from '../../kube/objects/resources.ts';
import type { Right } from '../../kube/objects/resources.ts';
import type { Collector } from '../collector.ts';
import { CONFIG_AUTOSCALER } from './autoscaler-view.ts';
import { CONFIG_GC } from './config-gc.ts';
import { checkKnative } from './doctor.ts';
import { explainRevision } from './explain.ts';
import { DECIDED_BY, REVISION_REASONS } from './reasons.ts';
import { boundsConflict, collectsNothing } from './retention.ts';
import { WITHOUT_CONFIG_AUTOSCALER } from './running.ts';
import { scanRevisions } from './scan.ts';
import { revisionSettings } from './settings.ts';
import type { RevisionSettings } from './settings.ts';

export const revisions: Collector<RevisionSettings> = {
  settings: revisionSettings,
  reasons: REVISION_REASONS,
  takes: 'old Knative Revisions',
  kinds: [REVISIONS],
  requires: REVISIONS,

  rights(possible) {
    const keepsRunning = possible.some(({ keepRunning }) => keepRunning);
    const listed = [REVISIONS, CONFIGURATIONS, ROUTES, SERVICES, ...(keepsRunning ? [AUTOSCALERS] : [])];
    const configMap = (name: string, ifMissing?: string): Right[] =>
      unique(possible.map(({ knativeNamespace }) => knativeNamespace)).map((namespace) => ({
        resource: CONFIG_MAPS,
        verb: 'get',
        where: { namespace, mayBeAbsent: true },
        names: [name],
        ifMissing,
      }));
    return [
      ...listed.map((resource): Right => ({ resource, verb: 'list', where: 'scope' })),
      { resource: REVISIONS, verb: 'delete', where: 'scope', applyOnly: true },
      ...(keepsRunning ? configMap(CONFIG_AUTOSCALER, WITHOUT_CONFIG_AUTOSCALER) : []),
      ...configMap(CONFIG_GC),
    ];
  },

  scan: scanRevisions,
  conflict: { keys: ['minNonActiveRevisions', 'maxNonActiveRevisions'], find: boundsConflict },
  advise: (settings) =>
    collectsNothing(settings)
      ? ['both retention durations and the maximum are disabled, so no Revision is collected']
      : [],
  diagnose: checkKnative,
  explain: explainRevision,
  decidedBy: DECIDED_BY,
  // A keep mark on a Revision would restart its pods.
  keepWith: `${SERVING.noGc}=true`,
};
