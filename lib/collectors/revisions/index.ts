import { unique } from '../../base/collections.ts';
import { AUTOSCALERS, CONFIG_MAPS, CONFIGURATIONS, REVISIONS, ROUTES, SERVICES } from '../../kube/objects/resources.ts';
import type { Right } from '../../kube/objects/resources.ts';
import type { Collector } from '../collector.ts';
import { CONFIG_GC } from './config-gc.ts';
import { checkKnative } from './doctor.ts';
import { explainRevision } from './explain.ts';
import { REVISION_REASONS } from './reasons.ts';
import { boundsConflict, collectsNothing } from './retention.ts';
import { scanRevisions } from './scan.ts';
import { revisionSettings } from './settings.ts';
import type { RevisionSettings } from './settings.ts';

export const revisions: Collector<RevisionSettings> = {
  settings: revisionSettings,
  reasons: REVISION_REASONS,
  kinds: [REVISIONS],
  requires: REVISIONS,

  rights(possible) {
    const autoscalers = possible.some(({ keepRunning }) => keepRunning) ? [AUTOSCALERS] : [];
    const listed = [REVISIONS, CONFIGURATIONS, ROUTES, SERVICES, ...autoscalers];
    return [
      ...listed.map((resource): Right => ({ resource, verb: 'list', where: 'scope' })),
      { resource: REVISIONS, verb: 'delete', where: 'scope', applyOnly: true },
      ...unique(possible.map(({ knativeNamespace }) => knativeNamespace)).map((namespace): Right => ({
        resource: CONFIG_MAPS,
        verb: 'get',
        where: { namespace, mayBeAbsent: true },
        names: [CONFIG_GC],
      })),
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
};
