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
  namespaces: list(namespacePattern).optional().describe("Patterns for the pod's namespace."),
  labels: pairs.optional().describe('Labels that the pod must all have.'),
  phase: word(ENDED_PHASES).optional().describe('Failed or Succeeded.'),
  ownerKinds: list(kindPattern).optional().describe("Patterns for the pod's owner kind."),
  after: durationOrDisabled.optional().describe('In place of pods.dead.after. With `disabled`, the pod stays.'),
});

export const podSettings = collectorSection({
  dead: section({
    after: durationOrDisabled.prefault('1h').describe('How long a pod stays after it ended.'),
    reasons: list(glob(/^[^\s,]+$/, 'one status.reason'))
      .prefault([...STOPPED, ...REFUSED])
      .describe("Patterns for a dead pod's status.reason."),
    disrupted: flag.prefault(true).describe('Also take dead pods whose condition DisruptionTarget is True.'),
    ownerKinds: list(kindPattern).prefault(['ReplicaSet']).describe('Also take any dead pod of these owner kinds.'),
    rules: emptyByDefault(deadRule).describe(
      'The first entry that a dead pod matches decides in place of the keys above.',
    ),
  }),
  stuck: section({
    after: durationOrDisabled.prefault('5m').describe('How long a pod stays after its deletionTimestamp.'),
    ownerKinds: list(kindPattern)
      .prefault(['ReplicaSet', 'DaemonSet', 'None'])
      .describe('The owner kinds whose pods may be forced while their node may be alive.'),
    outageAbove: countOrDisabled
      .prefault(50)
      .describe('With more stuck pods than this, each that may still run needs a dead node. It can be `disabled`.'),
  }),
  failing: section({
    mode: trialMode,
    after: durationOrDisabled.prefault('disabled').describe('How long a failing pod stays after it was last Ready.'),
    reasons: list(glob(/^[^\s,]+$/, 'one reason, such as CrashLoopBackOff'))
      .prefault([
        'ImagePullBackOff',
        'ErrImagePull',
        'InvalidImageName',
        'CreateContainerConfigError',
        'CrashLoopBackOff',
        'Unschedulable',
      ])
      .describe('Patterns for why a container waits, or why the pod is not scheduled.'),
    ownerKinds: list(kindPattern).prefault(['None']).describe('The owner kinds whose failing pods are evicted.'),
  }),
});

export type PodSettings = z.output<typeof podSettings>;
export type DeadSettings = PodSettings['dead'];
