import type * as z from 'zod';
import { countOrDisabled, durationOrDisabled, flag, section, wholeNumber, word } from '../../base/values.ts';
import { namespaceName } from '../../kube/objects/names.ts';
import { collectorSection } from '../section.ts';

// The keys of retention have no default here, since the cluster's `config-gc` comes first. See `retention.ts`.
export const revisionSettings = collectorSection({
  strategy: word(['auto', 'routingState', 'lastPinned'])
    .prefault('auto')
    .describe('Either routingState or lastPinned, or `auto` to choose for each Configuration.'),
  knativeNamespace: namespaceName.prefault('knative-serving').describe('Where config-gc and config-autoscaler are.'),
  keepRunning: flag.prefault(true).describe('Keep a Revision whose PodAutoscaler shows that it runs.'),
  retainSinceCreateTime: durationOrDisabled.optional().describe('Keep a Revision this long after it was created.'),
  retainSinceLastActiveTime: durationOrDisabled
    .optional()
    .describe('Keep a Revision this long after it was last active.'),
  minNonActiveRevisions: wholeNumber(0)
    .optional()
    .describe('Keep this many that are not in use, however old they are.'),
  maxNonActiveRevisions: countOrDisabled
    .optional()
    .describe('Keep no more than this many of them, however young. It can be `disabled`.'),
  lastPinned: section({
    createDelay: durationOrDisabled.optional().describe('Keep a Revision this long after it was created.'),
    timeout: durationOrDisabled.optional().describe('Keep a Revision this long after it was last pinned.'),
    minimumGenerations: wholeNumber(0).optional().describe('Keep this many of the newest Revisions.'),
  }),
});

export type RevisionSettings = z.output<typeof revisionSettings>;
