import { Cached } from '../../base/cached.ts';
import { getOrAdd, groupBy } from '../../base/collections.ts';
import { SECOND } from '../../base/duration.ts';
import type { Named } from '../../kube/objects/meta.ts';
import { parseOrFail } from '../../kube/objects/parse.ts';
import { DEPLOYMENTS, isKind, PODS, REPLICA_SETS } from '../../kube/objects/resources.ts';
import { listProtectors } from '../../kube/reads.ts';
import type { Contents } from '../contents.ts';
import type { Found, Judgement, Scan } from '../scan.ts';
import type { Verdict } from '../verdict.ts';
import { judgeReplicaSet } from './judge.ts';
import { deploymentSchema, replicaSetSchema } from './objects.ts';
import type { Deployment, ReplicaSet } from './objects.ts';
import type { ReplicaSetSettings } from './settings.ts';

/** How long a rollback or a pause can go unseen. */
const MAX_AGE_MS = 2 * SECOND;

type Listed = ReplicaSet & Pick<Found, 'raw'>;

export async function scanReplicaSets(scan: Scan, settings: ReplicaSetSettings): Promise<Judgement[]> {
  const listed = await scan.list(REPLICA_SETS, replicaSetSchema, {}, (replicaSet, raw): Listed => ({
    ...replicaSet,
    raw: replicaSet.isActive ? undefined : scan.hold(raw),
  }));
  // Read second, so that a rollback in between shows as a revision that no listed ReplicaSet has.
  const owners = listed.some(({ deployment }) => deployment)
    ? await listProtectors(scan.reader, DEPLOYMENTS, deploymentSchema, scan.scope.places)
    : [];
  const deployments = new Map(owners.map((deployment) => [deployment.metadata.uid, deployment]));
  const families = groupBy(listed, ({ deployment }) => deployment?.uid);

  const verdictOn = (replicaSet: Listed, deployment: Deployment | undefined, contents?: Contents): Verdict => {
    const along = contents?.alongWith({ resource: REPLICA_SETS, ...replicaSet.metadata }) ?? [];
    const hasPod = along.some(({ resource }) => isKind(resource, PODS));
    const family = families.get(replicaSet.deployment?.uid) ?? [];
    return judgeReplicaSet(replicaSet, { deployment, family, hasPod }, settings, scan.now);
  };
  const deploymentOf = ({ deployment }: Listed): Deployment | undefined =>
    deployment && deployments.get(deployment.uid);

  // Pods are looked for only where the verdict turns on them.
  const due = new Set(
    listed.filter(
      (each) =>
        scan.scope.selects(each.metadata.namespace) && verdictOn(each, deploymentOf(each)).decision === 'change',
    ),
  );
  const contentsIn = scan.contentsIn([...due].map(({ metadata }) => metadata.namespace));
  const rereads = new Map<Deployment, Cached<Deployment | undefined>>();

  const judge = async (replicaSet: Listed): Promise<Judgement> => {
    const { metadata, raw } = replicaSet;
    const deployment = deploymentOf(replicaSet);
    const found = { resource: REPLICA_SETS, metadata, raw };
    if (!deployment || !due.has(replicaSet))
      return scan.judge({ ...found, verdict: verdictOn(replicaSet, deployment) });
    const contents = await contentsIn(metadata.namespace);
    const latest = getOrAdd(
      rereads,
      deployment,
      () => new Cached(MAX_AGE_MS, () => readAgain(scan, deployment.metadata), deployment),
    );
    const current = (): Verdict => verdictOn(replicaSet, latest.value, contents.value);
    return scan.judge({ ...found, verdict: current(), recheck: { facts: [latest], judge: current } });
  };
  return Promise.all(listed.map(judge));
}

async function readAgain({ reader }: Scan, before: Named & { uid: string }): Promise<Deployment | undefined> {
  const raw = await reader.get(DEPLOYMENTS, before);
  const deployment = raw === undefined ? undefined : parseOrFail(DEPLOYMENTS, deploymentSchema, raw);
  return deployment?.metadata.uid === before.uid ? deployment : undefined;
}
