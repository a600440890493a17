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
import { collectorSection, trialMode } from '../section.ts';

/** What a kubelet writes in `status.reason` when it stops a pod that it was running. */
const STOPPED = ['*Evicted*', 'NodeLost', 'Preempting', 'Terminated', 'Shutdown', 'NodeShutdown'];

/** What it writes when it refuses a pod at admission, so that the pod never runs. */
const REFUSED = [
  'OutOf*',
  'NodeAffinity',
  'NodeName',
  'NodePorts',
  'TaintToleration',
  'TopologyAffinityError',
  'SMTAlignmentError',
  'SysctlForbidden',
  'AppArmor',
  'PodOSNotSupported',
  'PodOSSelectorNodeLabelDoesNotMatch',
  'PodFeatureUnsupported',
  'PodLevelResourcesNotSupported',
  'SupplementalGroupsPolicyNotSupported',
  'InitContainerRestartPolicyForbidden',
  'VolumeAttachmentLimitExceeded',
  'InvalidNodeInfo',
  'UnexpectedAdmissionError',
  'UnexpectedPredicateFailureType',
  'UnknownReason',
];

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
      .prefault([...STOPPED, ...REFUSED])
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
  failing: section({
    mode: trialMode,
    after: durationOrDisabled.prefault('disabled').describe('Since the pod was last Ready, else since it was created.'),
    reasons: list(glob(/^[^\s,]+$/, 'one reason, such as CrashLoopBackOff'))
      .prefault([
        'ImagePullBackOff',
        'ErrImagePull',
        'InvalidImageName',
        'CreateContainerConfigError',
        'CrashLoopBackOff',
        'Unschedulable',
      ])
      .describe('Matched against why a container waits, or why the pod is not scheduled.'),
    ownerKinds: list(kindPattern).prefault(['None']).describe('Evict only the failing pods of these.'),
  }),
});

export type PodSettings = z.output<typeof podSettings>;
