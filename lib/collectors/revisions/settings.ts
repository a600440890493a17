import type * as z from 'zod';
import { countOrDisabled, durationOrDisabled, flag, section, wholeNumber, word } from '../../base/values.ts';
import { namespaceName } from '../../kube/objects/names.ts';
import { collectorSection } from '../section.ts';

/** These have no default here: the cluster's `config-gc` comes first. See `retention.ts`. */
const FROM_CONFIG_GC = "Unset: from the cluster's config-gc, else Knative's default.";

export const revisionSettings = collectorSection({
  strategy: word(['auto', 'routingState', 'lastPinned']).prefault('auto'),
  knativeNamespace: namespaceName.prefault('knative-serving'),
  keepRunning: flag.prefault(true).describe('Keep a Revision whose PodAutoscaler shows that it runs.'),
  retainSinceCreateTime: durationOrDisabled.optional().describe(FROM_CONFIG_GC),
  retainSinceLastActiveTime: durationOrDisabled.optional().describe(FROM_CONFIG_GC),
  minNonActiveRevisions: wholeNumber(0).optional().describe(FROM_CONFIG_GC),
  maxNonActiveRevisions: countOrDisabled.optional().describe(FROM_CONFIG_GC),
  lastPinned: section({
    createDelay: durationOrDisabled.optional().describe(FROM_CONFIG_GC),
    timeout: durationOrDisabled.optional().describe(FROM_CONFIG_GC),
    minimumGenerations: wholeNumber(0).optional().describe(FROM_CONFIG_GC),
  }),
});

export type RevisionSettings = z.output<typeof revisionSettings>;
