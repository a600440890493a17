import {
  configuration,
  endedPod,
  evictedPod,
  KEEP,
  namespace,
  node,
  podAutoscaler,
  revision,
  route,
  runningPod,
  service,
  stuckPod,
} from '../support/index.ts';
import type { Fixture, Kind, KubeObject } from '../support/index.ts';
import type { Random } from './random.ts';

/** Under this policy, a Revision is litter unless something protects it. */
export const POLICY = { mode: 'apply', revisions: { minNonActiveRevisions: 0 } };

export const SWEPT_KINDS: Kind[] = ['Pod', 'Revision'];

export const keyOf = ({ kind, metadata }: KubeObject) => `${kind} ${metadata.namespace}/${metadata.name}`;

type Make = (id: string) => Fixture;

const DEAD_PODS: Make[] = [
  evictedPod,
  endedPod,
  stuckPod,
  (id) => endedPod(id, { owner: 'Job', disrupted: true }),
  (id) => stuckPod(id, { owner: 'StatefulSet', node: 'dead' }),
];

const WANTED_PODS: Make[] = [
  runningPod,
  (id) => runningPod(id, { reason: 'Evicted' }),
  (id) => evictedPod(id, { ended: '5m' }),
  (id) => evictedPod(id, { labels: KEEP }),
  (id) => evictedPod(id, { finalizers: ['example.com/hold'] }),
  (id) => endedPod(id, { owner: 'Job' }),
  (id) => stuckPod(id, { annotations: KEEP }),
  (id) => stuckPod(id, { owner: 'StatefulSet' }),
  (id) => stuckPod(id, { pvc: true }),
];

/** Each gives a Revision, and what protects it. */
const WANTED_REVISIONS: ((id: string, name: string) => Fixture[])[] = [
  (id) => [revision(id, { routingState: 'active' })],
  (id) => [revision(id, { annotations: { 'serving.knative.dev/no-gc': 'true' } })],
  (id) => [revision(id, { labels: KEEP })],
  (id) => [revision(id, { created: '1h' })],
  (id, name) => [revision(id), route(id, { traffic: [name] })],
  (id, name) => [revision(id), service(id, { specTraffic: [{ revisionName: name, percent: 0 }] })],
  (id) => [revision(id), podAutoscaler(id, { reachability: 'Reachable', active: 'True', scale: 1 })],
];

/** In every cluster, so that each rescue has something to save. */
const certainLitter = () => [evictedPod('team-1/evicted'), stuckPod('team-1/stuck'), revision('team-1/legacy-1')];

/** Each object's fate is known by how it was made, and not by asking the policies. */
export function randomCluster(random: Random) {
  const wanted: Fixture[] = [
    node('node-1'),
    configuration('team-1/legacy', { latestReady: 'legacy-2' }),
    revision('team-1/legacy-2'),
  ];
  const litter: Fixture[] = certainLitter();
  for (let at = random.between(2, 4); at > 0; at -= 1) {
    const ns = `team-${at}`;
    const isMarked = at > 1 && random.chance(0.25);
    const unwanted = isMarked ? wanted : litter;
    wanted.push(namespace(ns, isMarked ? { annotations: KEEP } : {}));
    for (let pod = random.between(8, 24); pod > 0; pod -= 1) {
      const isDead = random.chance(0.55);
      (isDead ? unwanted : wanted).push(random.pick(isDead ? DEAD_PODS : WANTED_PODS)(`${ns}/pod-${pod}`));
    }
    for (const app of ['web', 'api', 'jobs'].slice(0, random.between(1, 3))) {
      const latest = random.between(3, 8);
      wanted.push(
        configuration(`${ns}/${app}`, { latestReady: `${app}-${latest}` }),
        revision(`${ns}/${app}-${latest}`),
      );
      for (let generation = 1; generation < latest; generation += 1) {
        const name = `${app}-${generation}`;
        if (random.chance(0.6)) unwanted.push(revision(`${ns}/${name}`));
        else wanted.push(...random.pick(WANTED_REVISIONS)(`${ns}/${name}`, name));
      }
    }
  }
  return { wanted, litter };
}
