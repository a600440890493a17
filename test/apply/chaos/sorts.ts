import * as make from '../../support/fixtures/index.ts';
import type { Fixture } from '../../support/index.ts';

// What a random cluster is made of. Each piece brings its own owners and dependents, so that no fate turns on another's.

const { KEEP } = make;

export const CONDITION = 'KernelDeadlock';

/** Turns on every collector. Under it, a Revision is litter unless something protects it. */
export const POLICY = {
  mode: 'apply',
  pods: { failing: { after: '1h' } },
  revisions: { minNonActiveRevisions: 0 },
  nodes: { conditions: [{ type: CONDITION, heartbeatOlderThan: '1d' }] },
  jobs: { completeAfter: '1h', failedAfter: '1h', ownerKinds: ['None', 'CronJob'] },
  replicaSets: { after: '1d', keep: 1 },
  helm: { after: '1d', keep: 2 },
  pipelines: { succeededAfter: '1d', failedAfter: '1d', keep: 1 },
  expiry: { resources: ['namespaces', 'deployments.apps'] },
  rules: [
    {
      name: 'superseded',
      resource: 'secrets',
      labels: { owner: 'ci' },
      when: 'object.metadata.labels.status == "superseded"',
      after: '1d',
      mode: 'apply',
    },
  ],
};

/** An object, and then its relatives, which always stay. */
export type Family = [Fixture, ...Fixture[]];

type Make = (id: string) => Family;

export const written = (at: string) => ({ writes: [{ manager: 'ci', at, fields: ['metadata.labels'] }] });
export const expired = { annotations: { 'kubesweep/ttl': '1d' }, ...written('3d') };

/** For an object that has no namespace. */
const flat = (id: string) => id.replace('/', '-');

export const sickNode = (name: string, heartbeat: string) =>
  make.node(name, { conditions: [{ type: CONDITION, heartbeat }] });

export const release = (id: string, status: string, options: make.ObjectOptions = {}) =>
  make.secret(id, {}, { ...options, labels: { owner: 'ci', status } });

/** For a pod, or as `podSpec` for a workload: it names this Secret. */
export const reading = (id: string) => ({ spec: { imagePullSecrets: [{ name: id.split('/')[1] }] } });

function podOfDeployment(id: string, options: make.ObjectOptions = {}): Family {
  const deployment = make.deployment(id, options);
  const replicaSet = make.replicaSet(id, { controller: deployment });
  return [make.evictedPod(id, { controller: replicaSet }), deployment, replicaSet];
}

function jobWithPod(id: string, options: make.JobOptions = {}, podOptions: make.ObjectOptions = {}): Family {
  const job = make.job(id, { outcome: 'Complete', ...options });
  return [job, make.endedPod(id, { controller: job, exitCode: 0, ...podOptions })];
}

function jobOfCronJob(id: string, options: make.ObjectOptions = {}): Family {
  const controller = make.cronJob(id, options);
  const run = (slot: number, created: string) => make.job(`${id}-${slot}`, { controller, outcome: 'Failed', created });
  return [run(29_000_000, '2d'), controller, run(29_001_440, '1d')];
}

function oldReplicaSet(id: string, options: make.ObjectOptions = {}): Family {
  const controller = make.deployment(id, { annotations: { 'deployment.kubernetes.io/revision': '3' }, ...options });
  const version = (revision: number) =>
    make.replicaSet(`${id}-${revision}`, { controller, revision, replicas: 0, ...written('9d') });
  return [version(1), controller, version(2), version(3)];
}

function expiredDeployment(id: string, options: make.ObjectOptions = {}, podOptions: make.ObjectOptions = {}): Family {
  const deployment = make.deployment(id, { ...expired, ...options });
  const replicaSet = make.replicaSet(id, { controller: deployment, ...expired });
  return [deployment, make.runningPod(id, { controller: replicaSet, ...podOptions }), replicaSet];
}

function expiredNamespace(id: string, inside: (id: string) => Fixture = make.runningPod): Family {
  return [make.namespace(flat(id), expired), inside(`${flat(id)}/web`)];
}

function staleRevision(id: string, options: make.RevisionOptions = {}): Family {
  const latestReady = `${id.split('/')[1]}-2`;
  return [make.revision(`${id}-1`, options), make.configuration(id, { latestReady }), make.revision(`${id}-2`)];
}

/** The oldest record of a release, and the others. */
const helmRelease = (id: string, statuses: number | string[] = 3) => make.helmHistory(id, statuses) as Family;

/** An old run, and the newest of its pipeline. */
function workflows(id: string, options: make.RunOptions = {}): Family {
  const template = id.split('/')[1];
  return [
    make.workflow(`${id}-1`, { template, ended: '9d', ...options }),
    make.workflow(`${id}-2`, { template, ended: '8d', failed: options.failed }),
  ];
}

function pipelineRuns(id: string, podOptions: make.ObjectOptions = {}): Family {
  const spec = { pipelineRef: { name: id.split('/')[1] } };
  const run = make.tektonRun('PipelineRun', `${id}-1`, { spec, ended: '9d' });
  const step = make.tektonRun('TaskRun', id, { controller: run, ended: '9d' });
  const pod = make.endedPod(id, { controller: step, exitCode: 0, ...podOptions });
  return [run, pod, step, make.tektonRun('PipelineRun', `${id}-2`, { spec, ended: '8d' })];
}

const protectedRevision =
  (protector: (id: string, name: string) => Fixture): Make =>
  (id) => {
    const family = staleRevision(id);
    return [...family, protector(`${id}-1`, family[0].metadata.name)];
  };

/** The sorts of litter, each in its variants. */
export const LITTER = {
  'dead pod': [
    (id) => [make.evictedPod(id)],
    (id) => [make.endedPod(id)],
    (id) => [make.endedPod(id, { owner: 'Job', disrupted: true })],
  ],
  "Deployment's pod": [podOfDeployment],
  'stuck pod': [(id) => [make.stuckPod(id)], (id) => [make.stuckPod(id, { owner: 'StatefulSet', node: 'dead' })]],
  'failing pod': ['ImagePullBackOff', 'CrashLoopBackOff'].map((trouble) => (id) => [make.failingPod(id, { trouble })]),
  Revision: [staleRevision],
  'node condition': [(id) => [sickNode(flat(id), '3d')]],
  Job: [jobWithPod, (id) => jobWithPod(id, { outcome: 'Failed' })],
  "CronJob's Job": [jobOfCronJob],
  ReplicaSet: [oldReplicaSet],
  'Helm record': [helmRelease, (id) => helmRelease(id, ['superseded', 'superseded', 'deployed', 'failed'])],
  Workflow: [workflows, (id) => workflows(id, { failed: true })],
  PipelineRun: [pipelineRuns],
  'expired Deployment': [expiredDeployment],
  'expired Namespace': [expiredNamespace],
  "rule's Secret": [(id) => [release(id, 'superseded')]],
} satisfies Record<string, Make[]>;

export type Sort = keyof typeof LITTER;

export const SORTS = Object.keys(LITTER) as Sort[];

/** Each misses being litter by one fact. */
export const WANTED: Make[] = [
  (id) => [make.runningPod(id)],
  (id) => [make.runningPod(id, { reason: 'Evicted' })],
  (id) => [make.evictedPod(id, { ended: '5m' })],
  (id) => [make.evictedPod(id, { labels: KEEP })],
  (id) => [make.evictedPod(id, { finalizers: ['example.com/hold'] })],
  (id) => [make.endedPod(id, { owner: 'Job' })],
  (id) => podOfDeployment(id, { labels: KEEP }),
  (id) => [make.stuckPod(id, { annotations: KEEP })],
  (id) => [make.stuckPod(id, { owner: 'StatefulSet' })],
  (id) => [make.stuckPod(id, { pvc: true })],
  (id) => [make.failingPod(id, { since: '5m' })],
  (id) => [make.failingPod(id, { owner: 'ReplicaSet' })],

  (id) => staleRevision(id, { routingState: 'active' }),
  (id) => staleRevision(id, { annotations: { 'serving.knative.dev/no-gc': 'true' } }),
  (id) => staleRevision(id, { labels: KEEP }),
  (id) => staleRevision(id, { created: '1h' }),
  protectedRevision((id, name) => make.route(id, { traffic: [name] })),
  protectedRevision((id, name) => make.service(id, { specTraffic: [{ revisionName: name, percent: 0 }] })),
  protectedRevision((id) => make.podAutoscaler(id, { reachability: 'Reachable', active: 'True', scale: 1 })),

  (id) => [make.job(id)],
  (id) => jobWithPod(id, { ended: '5m' }),
  (id) => jobWithPod(id, { annotations: { 'helm.sh/hook': 'pre-upgrade' } }),
  (id) => jobWithPod(id, {}, { labels: KEEP }),
  (id) => jobOfCronJob(id, { labels: KEEP }),

  (id) => oldReplicaSet(id, { spec: { paused: true } }),
  (id) => oldReplicaSet(id, { labels: KEEP }),

  (id) => helmRelease(id, ['superseded', 'deployed', 'failed', 'failed']),
  (id) => helmRelease(id, ['superseded', 'superseded', 'deployed', 'pending-upgrade']),
  (id) => workflows(id, { labels: { 'workflows.argoproj.io/workflow-archiving-status': 'Pending' } }),
  (id) => pipelineRuns(id, { labels: KEEP }),

  (id) => expiredDeployment(id, written('2h')),
  (id) => expiredDeployment(id, {}, { labels: KEEP }),
  (id) => expiredNamespace(id, (pod) => make.runningPod(pod, { labels: KEEP })),
  (id) => expiredNamespace(id, make.persistentVolumeClaim),

  (id) => [release(id, 'superseded'), make.runningPod(id, reading(id))],
  (id) => expiredNamespace(id, (inside) => make.configMap(inside, {}, { labels: KEEP })),
  (id) => [make.evictedPod(id, { labels: { 'kubesweep/kep': 'true' } })],
  (id) => [make.evictedPod(id, { labels: { 'kubesweep/keep-until': '2999-01-01' } })],

  (id) => [release(id, 'deployed')],
  (id) => [release(id, 'superseded', { created: '1h' })],
];
