import { describe, expect, test } from 'vitest';
import { judgePod } from '../../lib/collectors/pods/judge.ts';
import { describeOutage, isDeadNode } from '../../lib/collectors/pods/stuck.ts';
import { nodeSchema } from '../../lib/kube/objects/node.ts';
import { podSchema } from '../../lib/kube/objects/pod.ts';
import {
  ago,
  condition,
  endedPod,
  evictedPod,
  failingPod,
  node,
  OUT_OF_SERVICE,
  runningPod,
  stuckPod,
  type Fixture,
} from '../support/fixtures/index.ts';
import { brief, NOW, served, settingsOf, stopClock } from './judge.ts';

stopClock();

function verdictOn(fixture: Fixture, pods = {}, facts = {}) {
  return judgePod(podSchema.parse(served(fixture)), settingsOf({ pods }).pods, { now: NOW, ...facts });
}
const judge = (...args: Parameters<typeof verdictOn>) => brief(verdictOn(...args));

const FORCED = 'forceDelete StuckTerminating';

describe('dead pods', () => {
  test.each([
    ['Evicted', 'delete Evicted'],
    ['PodEvictedByDescheduler', 'delete Evicted'],
    ['OutOfcpu', 'delete DeadReason'],
    ['OutOfnvidia.com/gpu', 'delete DeadReason'],
    ['NodeAffinity', 'delete DeadReason'],
    ['NodeLost', 'delete DeadReason'],
    ['Preempting', 'delete DeadReason'],
    ['Terminated', 'delete DeadReason'],
    ['Shutdown', 'delete DeadReason'],
    ['NodeShutdown', 'delete DeadReason'],
    ['UnexpectedAdmissionError', 'delete DeadReason'],
    ...'TopologyAffinityError SMTAlignmentError SysctlForbidden NodePorts TaintToleration AppArmor PodOSNotSupported VolumeAttachmentLimitExceeded'
      .split(' ')
      .map((reason) => [reason, 'delete DeadReason']),
    ['evicted', 'keep NoRuleMatches'],
    ['NotOutOfcpu', 'keep NoRuleMatches'],
    ['DeadlineExceeded', 'keep NoRuleMatches'],
  ])('the reason %s on a failed Job pod: %s, and on a running one proves nothing', (reason, verdict) => {
    expect(judge(endedPod('p', { owner: 'Job', reason }))).toBe(verdict);
    expect(judge(runningPod('p', { reason }))).toBe('keep NotEnded');
  });

  const notController = [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'r', uid: 'u' }];
  const undisrupted = { conditions: [condition('DisruptionTarget', 'False', '3h')] };
  test.each([
    ['disrupted', endedPod('p', { owner: 'Job', disrupted: true }), 'delete Disrupted'],
    ['no longer a disruption target', endedPod('p', { owner: 'Job', status: undisrupted }), 'keep NoRuleMatches'],
    ['disrupted but running', runningPod('p', { disrupted: true }), 'keep NotEnded'],
    ["a ReplicaSet's, failed", endedPod('p'), 'delete OwnerKind'],
    ["a ReplicaSet's, succeeded", endedPod('p', { phase: 'Succeeded' }), 'delete OwnerKind'],
    ['owned but not controlled', endedPod('p', { metadata: { ownerReferences: notController } }), 'keep NoRuleMatches'],
    ['Pending', evictedPod('p', { status: { phase: 'Pending' } }), 'keep NotEnded'],
    ['Unknown', evictedPod('p', { status: { phase: 'Unknown' } }), 'keep NotEnded'],
    ['without a phase', evictedPod('p', { status: { phase: undefined } }), 'keep NotEnded'],
    ['no candidate, with a finalizer', runningPod('p', { finalizers: ['a/b'] }), 'keep NotEnded'],
    ['evicted and just deleted', evictedPod('p', { deleted: '1m' }), 'keep WithinGrace'],
  ])('a pod that is %s', (_, pod, verdict) => {
    expect(judge(pod)).toBe(verdict);
  });

  test.each([
    [{ reasons: [] }, evictedPod('p', { owner: 'Job' }), 'keep NoRuleMatches'],
    [{ reasons: ['Deadline*'] }, endedPod('p', { owner: 'Job', reason: 'DeadlineExceeded' }), 'delete DeadReason'],
    [{ reasons: ['*'] }, endedPod('p', { owner: 'Job' }), 'keep NoRuleMatches'],
    [{ disrupted: false }, endedPod('p', { owner: 'Job', disrupted: true }), 'keep NoRuleMatches'],
    [{ ownerKinds: [] }, endedPod('p'), 'keep NoRuleMatches'],
    [{ ownerKinds: ['None'] }, endedPod('p', { owner: 'None' }), 'delete OwnerKind'],
    [{ after: 'disabled' }, evictedPod('p', { ended: '20d' }), 'keep Disabled'],
    [{ after: '0' }, evictedPod('p', { ended: '1s' }), 'delete Evicted'],
  ])('under %j', (dead, pod, verdict) => {
    expect(judge(pod, { dead })).toBe(verdict);
  });

  test.each([
    ['-1h', 'keep RecentlyEnded'],
    ['59m59s', 'keep RecentlyEnded'],
    ['1h', 'keep RecentlyEnded'],
    ['1h1s', 'delete Evicted'],
  ])('evicted %s ago: %s', (ended, verdict) => {
    expect(judge(evictedPod('p', { ended }))).toBe(verdict);
  });

  const finished = (age: string, key = 'state') => [{ [key]: { terminated: { finishedAt: ago(age) } } }];
  const epoch = [{ state: { terminated: { finishedAt: '1970-01-01T00:00:00Z' } } }];
  test.each([
    ['a container', { containerStatuses: [...finished('9h'), ...finished('2h')] }],
    ['an init container', { initContainerStatuses: finished('2h') }],
    ['an ephemeral container', { ephemeralContainerStatuses: finished('2h') }],
    ["a container's last state", { containerStatuses: finished('2h', 'lastState') }],
    ['a condition', { containerStatuses: finished('9h'), conditions: [condition('Ready', 'False', '2h')] }],
    ['the start, with nothing later', { conditions: [], startTime: ago('2h') }],
    ['the start, where a finish is the epoch', { conditions: [], containerStatuses: epoch, startTime: ago('2h') }],
  ])('the end is taken from %s', (_, status) => {
    expect(verdictOn(evictedPod('p', { ended: '5h', status }))).toMatchObject({ since: Date.parse(ago('2h')) });
  });

  test('a pod that never started ended when it was created', () => {
    const pod = evictedPod('p', { created: '2h', status: { conditions: [], startTime: undefined } });
    expect(verdictOn(pod)).toMatchObject({ since: Date.parse(ago('2h')) });
  });

  test('a verdict tells the age and the cause', () => {
    expect(verdictOn(evictedPod('p', { message: 'low on memory' }))).toMatchObject({
      message: 'evicted 3h ago: low on memory',
    });
  });
});

describe('causes', () => {
  const exited = (...reasons: string[]) => ({
    containerStatuses: reasons.map((reason) => ({ state: { terminated: { reason } } })),
  });
  test.each([
    ['The node was low on resource: memory. Container a was using 2Gi, request is 0.', 'Evicted: memory'],
    ['Pod was rejected: The node had condition: [MemoryPressure]. ', 'Evicted: memory'],
    ['The node was low on resource: ephemeral-storage. Container memory was using 9Gi.', 'Evicted: ephemeral-storage'],
    ['Pod was rejected: The node had condition: [DiskPressure]. ', 'Evicted: ephemeral-storage'],
    ['The node was low on resource: inodes. ', 'Evicted: inodes'],
    ['The node was low on resource: pids. ', 'Evicted: pids'],
    ['Usage of EmptyDir volume "memory" exceeds the limit "1Gi". ', 'Evicted: storage limit'],
    ['Container a exceeded its local ephemeral storage limit "1Gi". ', 'Evicted: storage limit'],
    ['Pod ephemeral local storage usage exceeds the total limit of containers 1Gi. ', 'Evicted: storage limit'],
    ['The node was low on resource: web-7f9c4.', 'Evicted'],
  ])('an eviction that says %j: %s', (message, cause) => {
    expect(verdictOn(evictedPod('p', { message }))).toMatchObject({ cause });
  });

  test.each([
    ['OutOfcpu', endedPod('p', { reason: 'OutOfcpu', message: 'requested: 500, used: 1900' })],
    ['OutOfnvidia.com/gpu', endedPod('p', { reason: 'OutOfnvidia.com/gpu' })],
    ['NodeShutdown', endedPod('p', { reason: 'NodeShutdown', disrupted: true })],
    ['TerminationByKubelet', endedPod('p', { disrupted: true })],
    ['OOMKilled', endedPod('p', { status: exited('Completed', 'OOMKilled') })],
    ['Succeeded', endedPod('p', { phase: 'Succeeded' })],
    ['Error', endedPod('p', { reason: 'killed web-7f9c4 at 12:00' })],
    ['Evicted: memory', evictedPod('p', { finalizers: ['a/b'] })],
  ])('%s', (cause, pod) => {
    expect(verdictOn(pod)).toMatchObject({ cause });
  });
});

describe('failing pods', () => {
  const EVICTED = 'evict Failing';
  const under = (failing = {}) => ({ failing: { after: '1h', ...failing } });
  const waiting = (reason: string) => [{ state: { waiting: { reason } } }];

  test.each([
    'ImagePullBackOff',
    'ErrImagePull',
    'InvalidImageName',
    'CreateContainerConfigError',
    'CrashLoopBackOff',
    'Unschedulable',
  ])('%s is evicted, but only once the policy asks', (trouble) => {
    const pod = failingPod('p', { trouble });
    expect(verdictOn(pod, under())).toMatchObject({
      decision: 'change',
      action: 'evict',
      cause: trouble,
      since: Date.parse(ago('3h')),
    });
    expect(judge(pod)).toBe('keep NotEnded');
  });

  const status = (fields: object) =>
    failingPod('p', { status: { containerStatuses: waiting('PodInitializing'), ...fields } });
  const unscheduled = (reason: string) => ({ conditions: [condition('PodScheduled', 'False', '3h', reason)] });
  test.each([
    ['has an init container that crashes', status({ initContainerStatuses: waiting('CrashLoopBackOff') }), EVICTED],
    [
      'has a debug container that cannot pull',
      status({ ephemeralContainerStatuses: waiting('ErrImagePull') }),
      'keep NotEnded',
    ],
    [
      'crashed once, and runs',
      status({ containerStatuses: [{ state: { running: {} }, lastState: waiting('CrashLoopBackOff')[0]!.state }] }),
      'keep NotEnded',
    ],
    [
      'is Ready, whatever a container says',
      failingPod('p', { status: { conditions: [condition('Ready', 'True', '3h')] } }),
      'keep NotEnded',
    ],
    ['is slow to start', failingPod('p', { trouble: 'ContainerCreating' }), 'keep NotEnded'],
    [
      'waits at a scheduling gate',
      failingPod('p', { trouble: 'Unschedulable', status: unscheduled('SchedulingGated') }),
      'keep NotEnded',
    ],
    ['has found a node since', failingPod('p', { trouble: 'Unschedulable', node: 'n' }), 'keep NotEnded'],
    ['is old, and was Ready an hour ago', failingPod('p', { since: '1h' }), 'keep RecentlyFailing'],
    ['was Ready just over an hour ago', failingPod('p', { since: '1h1s' }), EVICTED],
    ['was made a minute ago', failingPod('p', { trouble: 'Unschedulable', since: '1m' }), 'keep RecentlyFailing'],
    ["is a ReplicaSet's", failingPod('p', { owner: 'ReplicaSet' }), 'keep NotEnded'],
    ['is terminating', failingPod('p', { deleted: '1m' }), 'keep WithinGrace'],
    ['has ended', failingPod('p', { status: { phase: 'Failed' } }), 'keep NoRuleMatches'],
  ])('a pod that %s', (_, pod, verdict) => {
    expect(judge(pod, under())).toBe(verdict);
  });

  test.each([
    [{ reasons: ['CrashLoopBackOff'] }, failingPod('p'), 'keep NotEnded'],
    [{ reasons: ['*Image*'] }, failingPod('p'), EVICTED],
    [{ reasons: ['*'], ownerKinds: ['*'] }, runningPod('p'), 'keep NotEnded'],
    [{ ownerKinds: ['ReplicaSet'] }, failingPod('p', { owner: 'ReplicaSet' }), EVICTED],
    [{ ownerKinds: ['ReplicaSet'] }, failingPod('p'), 'keep NotEnded'],
  ])('under %j', (failing, pod, verdict) => {
    expect(judge(pod, under(failing))).toBe(verdict);
  });

  test('one that stays for now says when it would go', () => {
    expect(verdictOn(failingPod('p', { since: '20m' }), under())).toMatchObject({
      guards: [{ until: Date.parse(ago('-40m')) }],
    });
  });
});

describe('rules', () => {
  const rule = { namespaces: ['etl-*'], labels: { role: 'executor' }, phase: 'Succeeded', ownerKinds: ['None'] };
  const executor = (id: string, options = {}) =>
    endedPod(id, { owner: 'None', phase: 'Succeeded', labels: { role: 'executor' }, ended: '1d', ...options });

  test.each([
    ['everything matches', executor('etl-a/p'), 'delete Rule'],
    ['the namespace differs', executor('my-etl-a/p'), 'keep NoRuleMatches'],
    ['the label differs', executor('etl-a/p', { labels: { role: 'driver' } }), 'keep NoRuleMatches'],
    ['the phase differs', executor('etl-a/p', { phase: 'Failed' }), 'keep NoRuleMatches'],
    ['the owner differs', executor('etl-a/p', { owner: 'Job' }), 'keep NoRuleMatches'],
    ['it ended just under `after` ago', executor('etl-a/p', { ended: '5h59m59s' }), 'keep RecentlyEnded'],
    ['it ended exactly `after` ago', executor('etl-a/p', { ended: '6h' }), 'keep RecentlyEnded'],
    ['it ended just over `after` ago', executor('etl-a/p', { ended: '6h1s' }), 'delete Rule'],
    ['no rule matches an evicted pod', evictedPod('shop/p'), 'delete Evicted'],
  ])('where %s', (_, pod, verdict) => {
    expect(judge(pod, { dead: { rules: [{ ...rule, after: '6h' }] } })).toBe(verdict);
  });

  test.each([
    [{ rules: [{ after: 'disabled' }, { after: '0' }] }, 'keep Disabled'],
    [{ rules: [{ after: '0' }, { after: 'disabled' }] }, 'delete Rule'],
    [{ rules: [{ after: '1d' }] }, 'keep RecentlyEnded'],
    [{ after: '4h', rules: [{ phase: 'Failed' }] }, 'keep RecentlyEnded'],
    [{ after: 'disabled', rules: [{ after: '1h' }] }, 'delete Rule'],
    [{ rules: [{ namespaces: [], after: 'disabled' }] }, 'delete Evicted'],
  ])('the first match decides in place of the defaults: %j', (dead, verdict) => {
    expect(judge(evictedPod('p'), { dead })).toBe(verdict);
  });

  test('no rule reaches a pod that runs', () => {
    expect(judge(runningPod('p'), { dead: { rules: [{ after: '0' }] } })).toBe('keep NotEnded');
  });
});

describe('stuck pods', () => {
  test.each([
    ['-30s', 'keep WithinGrace'],
    ['4m59s', 'keep WithinGrace'],
    ['5m', 'keep WithinGrace'],
    ['5m1s', FORCED],
  ])('%s past the deadline, whatever the grace period was: %s', (deleted, verdict) => {
    expect(judge(stuckPod('p', { deleted, metadata: { deletionGracePeriodSeconds: 3600 } }))).toBe(verdict);
  });

  const ephemeral = { volumes: [{ name: 'scratch', ephemeral: { volumeClaimTemplate: {} } }] };
  const mounting = (...kinds: string[]) =>
    stuckPod('p', { spec: { volumes: kinds.map((kind) => ({ name: kind, [kind]: {} })) } });
  const uncontrolled = {
    ownerReferences: [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'r', uid: 'u', controller: false }],
  };
  const risky = ['block MayStillRun', 'block MayStillRun', FORCED];
  const always = (verdict: string) => [verdict, verdict, verdict];
  test.each([
    ["a ReplicaSet's", stuckPod('p'), [FORCED, 'block Outage', FORCED]],
    ["a DaemonSet's", stuckPod('p', { owner: 'DaemonSet' }), [FORCED, 'block Outage', FORCED]],
    ['an ownerless', stuckPod('p', { owner: 'None' }), [FORCED, 'block Outage', FORCED]],
    ["a StatefulSet's", stuckPod('p', { owner: 'StatefulSet' }), risky],
    ["a Job's", stuckPod('p', { owner: 'Job' }), risky],
    ["an operator's", stuckPod('p', { owner: 'PostgresCluster' }), risky],
    ['a claim-holding', stuckPod('p', { pvc: true }), risky],
    ['an ephemeral-claim-holding', stuckPod('p', { spec: ephemeral }), risky],
    [
      'a privately mounting',
      mounting('emptyDir', 'configMap', 'secret', 'projected', 'downwardAPI', 'image'),
      [FORCED, 'block Outage', FORCED],
    ],
    ['a hostPath', mounting('emptyDir', 'hostPath'), risky],
    ['an NFS', mounting('nfs'), risky],
    ['an inline EBS', mounting('awsElasticBlockStore'), risky],
    ['an inline CSI', mounting('csi'), risky],
    ['an unheard-of volume', mounting('hologram'), risky],
    ['an owned but uncontrolled', stuckPod('p', { metadata: uncontrolled }), risky],
    ['a pod-eni', stuckPod('p', { annotations: { 'vpc.amazonaws.com/pod-eni': '[]' } }), risky],
    ['a further-network', stuckPod('p', { annotations: { 'k8s.v1.cni.cncf.io/networks': 'fast' } }), risky],
    ['a device-holding', stuckPod('p', { spec: { resourceClaims: [{ name: 'gpu' }] } }), risky],
    ['an ended', endedPod('p', { owner: 'StatefulSet', pvc: true, deleted: '1h' }), always(FORCED)],
    ['a never scheduled', stuckPod('p', { owner: 'StatefulSet', node: null }), always(FORCED)],
  ])('%s pod: on a live node, in an outage, and on a dead node in an outage', (_, pod, verdicts) => {
    const circumstances = [{}, { outage: 'many' }, { outage: 'many', nodeIsDead: true }];
    expect(circumstances.map((facts) => judge(pod, {}, facts))).toEqual(verdicts);
  });

  test.each([
    [{ ownerKinds: ['StatefulSet'] }, stuckPod('p', { owner: 'StatefulSet' }), FORCED],
    [{ ownerKinds: ['*'] }, stuckPod('p', { owner: 'StatefulSet', pvc: true }), 'block MayStillRun'],
    [{ ownerKinds: [] }, stuckPod('p'), 'block MayStillRun'],
    [{ after: 'disabled' }, evictedPod('p', { deleted: '9d' }), 'keep Disabled'],
  ])('under %j', (stuck, pod, verdict) => {
    expect(judge(pod, { stuck })).toBe(verdict);
  });

  test('one whose workload must not run twice needs a dead node', () => {
    const workloadRisk = 'its Deployment recreates';
    expect(judge(stuckPod('p'), {}, { workloadRisk })).toBe('block MayStillRun');
    expect(judge(stuckPod('p'), {}, { workloadRisk, nodeIsDead: true })).toBe(FORCED);
  });

  test.each([
    [stuckPod('p', { owner: 'StatefulSet' }), {}],
    [mounting('nfs'), {}],
    [stuckPod('p'), { workloadRisk: 'its Deployment recreates' }],
    [stuckPod('p'), { outage: describeOutage(51, settingsOf().pods.stuck) }],
  ])('block %# points at fencing the node, and at no setting', (pod, facts) => {
    const verdict = verdictOn(pod, {}, facts);
    expect(verdict).toMatchObject({
      hint: expect.stringMatching(/machine is off.*kubectl taint node node-1 node.kubernetes.io\/out-of-service/),
    });
    expect(JSON.stringify(verdict)).not.toMatch(/pods\.stuck|--force/);
  });

  test('a node name that no cluster would accept stays out of the command', () => {
    expect(verdictOn(stuckPod('p', { pvc: true, node: 'a; echo b' }))).toMatchObject({
      hint: expect.stringContaining('taint node NODE '),
    });
  });

  test.each([
    [49, {}, false],
    [50, {}, false],
    [51, {}, true],
    [1, { outageAbove: 0 }, true],
    [9999, { outageAbove: 'disabled' }, false],
  ])('%i stuck under %j is an outage: %s', (count, stuck, isOutage) => {
    expect(describeOutage(count, settingsOf({ pods: { stuck } }).pods.stuck) !== undefined).toBe(isOutage);
  });

  test.each([
    [{ ready: true }, false],
    [{ ready: false }, false],
    [{ ready: 'Unknown', taints: ['node.kubernetes.io/unreachable'] }, false],
    [{ ready: true, taints: [OUT_OF_SERVICE] }, false],
    [{ ready: false, taints: [OUT_OF_SERVICE] }, true],
    [{ ready: 'Unknown', taints: [OUT_OF_SERVICE] }, true],
  ])('a node with %j is dead: %s', (options: object, isDead) => {
    expect(isDeadNode(nodeSchema.parse(served(node('n', options))))).toBe(isDead);
  });
});
