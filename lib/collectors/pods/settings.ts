import type * as z from 'zod';
import {
  countOrDisabled,
  durationOrDisabled,
  emptyByDefault,
  flag,
  glob,
  list,
  mapOf,
  pairs,
  section,
  word,
} from '../../base/values.ts';
import { kindPattern, namespacePattern } from '../../kube/objects/names.ts';
import { ENDED_PHASES } from '../../kube/objects/pod.ts';
import { collectorSection } from '../section.ts';

const deadRule = mapOf({
  namespaces: list(namespacePattern).optional(),
  labels: pairs.optional(),
  phase: word(ENDED_PHASES).optional(),
  ownerKinds: list(kindPattern).optional(),
  after: durationOrDisabled.optional().describe('disabled keeps the pod. Unset: pods.dead.after.'),
});

export const podSettings = collectorSection({
  dead: section({
    after: durationOrDisabled.prefault('1h').describe('Since the pod ended.'),
    reasons: list(glob(/^[^\s,]+$/, 'one status.reason'))
      .prefault([
        '*Evicted*',
        'OutOf*',
        'NodeAffinity',
        'NodeLost',
        'Preempting',
        'Terminated',
        'Shutdown',
        'NodeShutdown',
        'UnexpectedAdmissionError',
      ])
      .describe("Matched against an ended pod's status.reason."),
    disrupted: flag.prefault(true).describe('Collect ended pods whose condition DisruptionTarget is True.'),
    ownerKinds: list(kindPattern).prefault(['ReplicaSet']).describe('Collect any ended pod of these.'),
    rules: emptyByDefault(deadRule).describe('The first that an ended pod matches decides in place of the above.'),
  }),
  stuck: section({
    after: durationOrDisabled.prefault('5m').describe('Past deletionTimestamp.'),
    ownerKinds: list(kindPattern)
      .prefault(['ReplicaSet', 'DaemonSet', 'None'])
      .describe('May be forced while their node may still be alive.'),
    outageAbove: countOrDisabled
      .prefault(50)
      .describe('With more stuck pods, each that has not ended needs a dead node.'),
  }),
});

export type PodSettings = z.output<typeof podSettings>;
