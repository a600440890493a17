import * as make from '../../support/fixtures/index.ts';
import { idOf } from '../../support/index.ts';
import type { ControlPlane, Fixture, KubeObject } from '../../support/index.ts';
import { objectPath } from '../../support/kube/kinds.ts';
import { isStanding } from './random-cluster.ts';
import type { Litter } from './random-cluster.ts';
import { CONDITION, reading, release, SORTS, written } from './sorts.ts';
import type { Sort } from './sorts.ts';

/** Gives the objects that must now stay, as they now are, or none where it came too late. */
type Act = (plane: ControlPlane, litter: Litter) => Promise<KubeObject[]>;

export interface Rescue {
  name: string;
  sorts: Sort[];
  /** For a rescue that leaves the object as it is, which no precondition sees: the window that the manual states. */
  windowSeconds?: number;
  act: Act;
}

export const pathOf = (object: KubeObject) => objectPath(object.kind, idOf(object));

async function patch(plane: ControlPlane, path: string, change: object): Promise<KubeObject[]> {
  const { status, body } = await plane.request<KubeObject>('PATCH', path, {
    body: change,
    headers: { 'content-type': 'application/merge-patch+json' },
  });
  if (status === 404 || status === 409) return [];
  if (status !== 200) throw new Error(`The server refused a rescue of ${path}: ${JSON.stringify(body)}`);
  return [body];
}

const edit =
  (change: object): Act =>
  async (plane, { object }) =>
    (await patch(plane, pathOf(object), change)).filter(isStanding);

/** As a kubelet would. It must not put back a condition that the sweep has just removed, so it names the version. */
const report =
  (status: object): Act =>
  async (plane, { object }) => {
    const path = pathOf(object);
    const now = await plane.request<KubeObject>('GET', path);
    if (now.status === 404 || !isStanding(now.body)) return [];
    return patch(plane, `${path}/status`, { metadata: { resourceVersion: now.body.metadata.resourceVersion }, status });
  };

const editRelative =
  (change: object): Act =>
  async (plane, { object, relatives }) => [object, ...(await patch(plane, pathOf(relatives[0]!), change))];

const add =
  (build: (object: Fixture) => Fixture): Act =>
  async (plane, { object }) => {
    const added = build(object);
    await plane.seed([added]);
    return [object, added];
  };

const NEW = { created: '0s', ...written('0s') };
const MARK = { metadata: { labels: make.KEEP } };
const RETRY = { metadata: { labels: { 'workflows.argoproj.io/completed': 'false' } } };

const SUCCESSORS: Record<string, (id: string) => Fixture> = {
  Pod: (id) => make.runningPod(id, NEW),
  Revision: (id) => make.revision(id, NEW),
  Node: (id) => make.node(id, { ...NEW, conditions: [{ type: CONDITION, heartbeat: '0s' }] }),
  Job: (id) => make.job(id, NEW),
  ReplicaSet: (id) => make.replicaSet(id, NEW),
  Deployment: (id) => make.deployment(id, NEW),
  Namespace: (id) => make.namespace(id, NEW),
  Secret: (id) => release(id, 'superseded', NEW),
  Workflow: (id) => make.workflow(id, NEW),
  PipelineRun: (id) => make.tektonRun('PipelineRun', id, NEW),
};

/** What people and controllers do that makes litter wanted again. Every seed plays each of them at least once. */
export const RESCUES: Rescue[] = [
  { name: 'a keep mark', sorts: SORTS, act: edit(MARK) },
  {
    name: 'a new object of the same name',
    sorts: SORTS,
    async act(plane, { object }) {
      const successor = SUCCESSORS[object.kind]!(idOf(object));
      await plane.seed([successor]);
      return [successor];
    },
  },
  {
    name: 'a misspelt mark',
    sorts: ['dead pod', 'Job'],
    act: edit({ metadata: { labels: { 'kubesweep/kep': 'true' } } }),
  },
  {
    name: 'turning Ready',
    sorts: ['failing pod'],
    act: report({ phase: 'Running', conditions: [make.condition('Ready', 'True', '0s')] }),
  },
  {
    name: 'a heartbeat',
    sorts: ['node condition'],
    act: report(make.node('any', { conditions: [{ type: CONDITION, heartbeat: '0s' }] }).status!),
  },
  {
    name: 'adoption by Helm',
    sorts: ['Job', "CronJob's Job"],
    act: edit({ metadata: { annotations: { 'meta.helm.sh/release-name': 'shop' } } }),
  },
  { name: 'scaling up', sorts: ['ReplicaSet'], act: edit({ spec: { replicas: 1 } }) },
  {
    name: 'a write that renews its ttl',
    sorts: ['expired Deployment', 'expired Namespace'],
    act: edit({ metadata: { labels: { commit: 'f00d' } } }),
  },
  { name: 'leaving the rule', sorts: ["rule's Secret"], act: edit({ metadata: { labels: { status: 'deployed' } } }) },
  { name: 'a retry', sorts: ['Workflow'], act: edit(RETRY) },

  { name: "a retry of its pipeline's newest run", sorts: ['Workflow'], windowSeconds: 2, act: editRelative(RETRY) },
  {
    name: 'a helm rollback that has begun',
    sorts: ['Helm record'],
    windowSeconds: 2,
    act: add(({ metadata }) =>
      make.helmRecord(`${metadata.namespace}/${metadata.labels?.name}`, 5, 'pending-rollback', NEW),
    ),
  },
  { name: "a keep mark on its step's pod", sorts: ['PipelineRun'], windowSeconds: 2, act: editRelative(MARK) },
  {
    name: 'a Route that rolls back to it',
    sorts: ['Revision'],
    windowSeconds: 2,
    act: add((revision) => make.route(idOf(revision), { specTraffic: [revision.metadata.name] })),
  },
  {
    name: 'a rollout undo that the controller has yet to see',
    sorts: ['ReplicaSet'],
    windowSeconds: 2,
    act: editRelative({
      spec: { template: { spec: { containers: [{ name: 'app', image: 'registry.example/app:0' }] } } },
    }),
  },
  { name: 'a keep mark on its pod', sorts: ['Job', 'expired Deployment'], windowSeconds: 2, act: editRelative(MARK) },
  {
    name: 'a kept pod put into it',
    sorts: ['expired Namespace'],
    windowSeconds: 2,
    act: add(({ metadata }) => make.runningPod(`${metadata.name}/debug`, { labels: make.KEEP })),
  },
  {
    name: 'a claim put into it',
    sorts: ['expired Namespace'],
    windowSeconds: 2,
    act: add(({ metadata }) => make.persistentVolumeClaim(`${metadata.name}/data`)),
  },
  {
    name: 'a deploy into it',
    sorts: ['expired Namespace'],
    windowSeconds: 2,
    act: add(({ metadata }) => make.deployment(`${metadata.name}/api`, NEW)),
  },
  {
    name: 'a claim that it comes to own',
    sorts: ['dead pod', 'failing pod', 'Revision'],
    windowSeconds: 2,
    act: add((owner) => make.persistentVolumeClaim(`${idOf(owner)}-scratch`, { controller: owner })),
  },
  {
    name: 'a marked pod that it comes to own',
    sorts: ['dead pod', 'stuck pod', 'ReplicaSet'],
    windowSeconds: 2,
    act: add((owner) => make.runningPod(`${idOf(owner)}-helper`, { controller: owner, labels: make.KEEP })),
  },
  {
    name: 'a pod that names it',
    sorts: ["rule's Secret"],
    windowSeconds: 2,
    act: add((secret) => make.runningPod(idOf(secret), reading(idOf(secret)))),
  },
  {
    name: 'a template that names it',
    sorts: ["rule's Secret"],
    windowSeconds: 2,
    act: add((secret) => make.cronJob(idOf(secret), { podSpec: reading(idOf(secret)).spec })),
  },
  {
    name: 'a marked ConfigMap put into it',
    sorts: ['expired Namespace'],
    windowSeconds: 10,
    act: add(({ metadata }) => make.configMap(`${metadata.name}/notes`, {}, { labels: make.KEEP })),
  },
  {
    name: 'a keep mark on its workload',
    sorts: ["Deployment's pod", "CronJob's Job", 'ReplicaSet'],
    windowSeconds: 10,
    act: editRelative(MARK),
  },
];
