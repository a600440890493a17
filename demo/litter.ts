import * as make from '../test/support/fixtures/index.ts';
import type { Fixture } from '../test/support/fixtures/index.ts';
import { blocked, bystanders, deployed, goes, stays, written, type Scene } from './scene.ts';

const { endedPod, evictedPod, failingPod, job, namespace, node, runningPod, stuckPod } = make;

export const POLICY = `pods:
  dead: { rules: [{ namespaces: ["etl-*"], labels: { spark-role: executor }, after: 6h }] }
  failing: { after: 1d }
nodes: { conditions: [{ type: KernelDeadlock, heartbeatOlderThan: 1d }] }
jobs: { completeAfter: 1d }
replicaSets: { after: 14d, keep: 1 }
helm: { after: 30d, keep: 3 }
pipelines: { succeededAfter: 7d, failedAfter: 30d, keep: 1 }
expiry: { resources: [namespaces] }
rules:
  - { name: old-settings, resource: configmaps, labels: { generated: kustomize }, keep: 1, after: 14d, mode: apply }
`;

function production(): Scene {
  const host = 'ip-10-0-1-17';
  const silent = 'ip-10-0-2-84';
  const on = { node: host };
  const checkout = deployed('shop/checkout', '7d9f6', 14);
  const search = deployed('shop/search', '5c8b4');
  const kafka = make.statefulSet('data/kafka');
  const postgres = make.statefulSet('data/postgres');
  const transcode = job('media/transcode');
  const reindex = job('shop/reindex', { outcome: 'Complete', ended: '6d' });
  const evicted = (suffix: string, ended: string): Fixture => checkout.pod(evictedPod, suffix, { ...on, ended });
  const record = (revision: number, status = 'superseded'): Fixture =>
    make.helmRecord('shop/shop', revision, status, { created: `${200 - 10 * revision}d` });
  const settings = (hash: string, created: string): Fixture =>
    make.configMap(`shop/settings-${hash}`, {}, { labels: { generated: 'kustomize' }, created });
  const thumbs = (generation: number, lastActive: string, options = {}): Fixture =>
    make.revision(`media/thumbs-000${generation}`, { lastActive, service: 'thumbs', ...options });
  const traffic = [
    { revisionName: 'thumbs-00017', percent: 100 },
    { revisionName: 'thumbs-00012', percent: 0, tag: 'rollback' },
  ];
  return {
    name: 'prod-eu',
    knative: true,
    addOns: false,
    specimens: [
      goes('Evicted', evicted('x2k4q', '3h'), evicted('m8wzt', '10h'), evicted('b5rnc', '17h'), evicted('q7hdl', '1d')),
      goes('DeadReason', search.pod(endedPod, 't9vfp', { ...on, reason: 'OutOfcpu' })),
      goes('Disrupted', endedPod('media/transcode-4wq8n', { ...on, controller: transcode, disrupted: true })),
      goes('StuckTerminating', stuckPod('data/kafka-2', { controller: kafka, pvc: true, node: 'ip-10-0-3-9' })),
      blocked('MayStillRun', stuckPod('data/postgres-0', { controller: postgres, pvc: true, node: silent })),
      bystanders('NotEnded', checkout.pod(runningPod, 'h4s6j', on), search.pod(runningPod, 'z3lpw', on)),
      stays('RecentlyEnded', 'evicted ten minutes ago', evicted('k2x9v', '10m')),

      goes('StaleRevision', thumbs(10, '21d'), thumbs(11, '18d'), thumbs(14, '9d')),
      stays('Routed', 'tagged at 0% of traffic', thumbs(12, '16d')),
      blocked('StillRunning', thumbs(13, '12d')),
      stays('WithinMinimum', 'config-gc retains two', thumbs(15, '6d'), thumbs(16, '4d')),
      bystanders('LatestReady', thumbs(17, '4d', { routingState: 'active' })),
      stays('LatestCreated', 'failed; Knative would recreate it', thumbs(18, '3d', { ready: false })),

      goes('StaleCondition', node(host, { conditions: [{ type: 'KernelDeadlock', heartbeat: '12d' }] })),
      bystanders('NoStaleCondition', node(silent, { ready: 'Unknown' })),

      goes('JobComplete', reindex),
      stays(
        'Managed',
        'Argo CD would run it again',
        job('data/migrate', { outcome: 'Complete', ended: '9d', annotations: { 'argocd.argoproj.io/hook': 'Sync' } }),
      ),
      bystanders('NotFinished', transcode),

      goes('OldReplicaSet', checkout.old('68c5d', 3, '27d'), checkout.old('f94b7', 2, '22d')),
      stays('RolloutHistory', '`rollout undo` needs it', checkout.old('5b8cc', 1, '16d')),
      bystanders('CurrentReplicaSet', checkout.current, search.current),

      goes('OldRecord', record(1), ...[2, 3, 4, 5, 6, 7, 8, 9, 10, 11].map((revision) => record(revision))),
      stays('RollbackTarget', '`helm rollback` needs it', record(12)),
      bystanders('DeployedRecord', record(13, 'deployed')),
      bystanders('AmongNewest', record(14, 'failed'), record(15, 'failed')),

      goes('RuleMatched', settings('7g5m2k8hft', '60d')),
      stays('AmongNewest', 'the rule keeps the newest', settings('dc96b4gtm2', '40d')),
      bystanders(
        'NoExpiryMark',
        namespace('shop'),
        namespace('media'),
        namespace('data'),
        namespace('knative-serving'),
      ),
    ],
    props: [
      checkout.deployment,
      search.deployment,
      kafka,
      postgres,
      make.configGc({ 'min-non-active-revisions': '2' }),
      make.service('media/thumbs', { traffic }),
      make.route('media/thumbs', { traffic }),
      make.configuration('media/thumbs', {
        latestReady: 'thumbs-00017',
        latestCreated: 'thumbs-00018',
        service: 'thumbs',
      }),
      make.podAutoscaler('media/thumbs-00013', { active: 'True', scale: 1 }),
    ],
  };
}

function staging(): Scene {
  const on = { node: 'ip-10-8-0-41' };
  const web = deployed('qa/web', '84c5f');
  const api = deployed('forensics/api', '6f4d9');
  const fluentBit = make.daemonSet('kube-system/fluent-bit');
  const spark = { ...on, phase: 'Succeeded', ended: '14h' } as const;
  const driver = endedPod('etl-nightly/orders-driver', { ...spark, owner: 'None', labels: { 'spark-role': 'driver' } });
  const executor = (n: number): Fixture =>
    endedPod(`etl-nightly/orders-exec-${n}`, { ...spark, controller: driver, labels: { 'spark-role': 'executor' } });
  const preview = (name: string): Fixture => namespace(name, { labels: { 'kubesweep/ttl': '3d' }, ...written('8d') });
  const build = (n: number, options = {}): Fixture =>
    make.workflow(`ci/build-${n}`, { template: 'build', ended: `${20 - n}d`, ...options });
  const deploy = (n: number): Fixture =>
    make.tektonRun('PipelineRun', `ci/deploy-${n}`, { ended: `${20 - n}d`, spec: { pipelineRef: { name: 'deploy' } } });
  const lastDeploy = deploy(2);
  return {
    name: 'staging',
    knative: false,
    addOns: true,
    specimens: [
      goes('Rule', executor(1), executor(2), executor(3)),
      goes(
        'StuckTerminating',
        stuckPod('kube-system/fluent-bit-r7c2x', { ...on, controller: fluentBit, deleted: '3h' }),
      ),
      goes('Failing', failingPod('qa/load-test', { ...on, since: '4d' })),
      blocked('Finalizers', web.pod(evictedPod, 'w4n8b', { ...on, finalizers: ['example.com/backup'] })),
      stays('NoRuleMatches', 'the rule takes only executors', driver),
      stays('KeepMark', 'evicted, in a marked namespace', api.pod(evictedPod, 'p3j7s', on)),
      bystanders('WithinGrace', web.pod(stuckPod, 'v9q2k', { ...on, deleted: '-10m' })),
      bystanders('NoStaleCondition', node(on.node)),
      bystanders('CurrentReplicaSet', web.current),
      bystanders('KeepMark', api.current, namespace('forensics', { labels: make.KEEP })),

      goes('RunSucceeded', build(1), ...[2, 3, 4, 5, 6, 7].map((n) => build(n))),
      goes('RunSucceeded', deploy(1)),
      stays(
        'AwaitingArchive',
        'Argo has yet to archive it',
        build(8, { labels: { 'workflows.argoproj.io/workflow-archiving-status': 'Pending' } }),
      ),
      stays(
        'AmongNewest',
        'the last of a rare pipeline',
        make.workflow('ci/release-1', { template: 'release', ended: '25d' }),
      ),
      bystanders('AmongNewest', build(9), lastDeploy),
      bystanders(
        'Controlled',
        make.tektonRun('TaskRun', 'ci/deploy-2-apply', { ended: '18d', controller: lastDeploy }),
      ),

      goes('Expired', preview('pr-1187')),
      blocked('Volumes', preview('pr-1192')),
      stays('NotExpired', 'a deploy yesterday renewed its ttl', preview('pr-1204')),
      bystanders('NoExpiryMark', namespace('qa'), namespace('ci'), namespace('etl-nightly')),
    ],
    props: [
      web.deployment,
      api.deployment,
      fluentBit,
      make.deployment('pr-1187/web', written('8d')),
      make.persistentVolumeClaim('pr-1192/postgres-data'),
      make.deployment('pr-1204/web', written('1d')),
    ],
  };
}

export const scenes = (): Scene[] => [production(), staging()];
