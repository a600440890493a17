import { getOrAdd, groupBy } from '../../base/collections.ts';
import { SECOND } from '../../base/duration.ts';
import type { Evidence } from '../../cluster/evidence.ts';
import { Fact } from '../../cluster/facts.ts';
import { Listings } from '../../cluster/listing.ts';
import type { View } from '../../cluster/listing.ts';
import { identityOf } from '../../kube/objects/meta.ts';
import type { Named } from '../../kube/objects/meta.ts';
import { parseOrFail } from '../../kube/objects/parse.ts';
import { DEPLOYMENTS, PODS, REPLICA_SETS } from '../../kube/objects/resources.ts';
import { listProtectors } from '../../kube/reads.ts';
import type { Scan } from '../scan.ts';
import type { Verdict } from '../verdict.ts';
import { judgeReplicaSet } from './judge.ts';
import { deploymentSchema, replicaSetSchema } from './objects.ts';
import type { Deployment } from './objects.ts';
import type { ReplicaSetSettings } from './settings.ts';

/** How long a rollback or a pause can go unseen. */
const MAX_AGE_MS = 2 * SECOND;

const OWNERS_OF_PODS: View<string[]> = {
  form: 'stub',
  pick: (_, { ownerReferences }) => ownerReferences.map(({ uid }) => uid),
};

export async function scanReplicaSets(scan: Scan, settings: ReplicaSetSettings): Promise<boolean> {
  const listed = await scan.list(REPLICA_SETS, replicaSetSchema, (replicaSet, raw) => ({
    ...replicaSet,
    raw: replicaSet.isActive ? undefined : scan.hold(raw),
  }));
  // Read second, so that a rollback in between shows as a revision that no listed ReplicaSet has.
  const owners = listed.some(({ deployment }) => deployment)
    ? await listProtectors(scan.reader, DEPLOYMENTS, deploymentSchema, scan.scope.places)
    : [];
  const deployments = new Map(owners.map((deployment) => [identityOf(deployment.metadata), deployment]));
  const families = groupBy(listed, ({ deployment }) => deployment);
  const pods = new Listings(scan.reader, OWNERS_OF_PODS);
  const rereads = new Map<Deployment, Fact<Deployment | undefined>>();

  for (const { raw, ...replicaSet } of listed) {
    const { metadata } = replicaSet;
    const family = families.get(replicaSet.deployment) ?? [];
    const verdictBy = (deployment: Deployment | undefined, hasPod: boolean): Verdict =>
      judgeReplicaSet(replicaSet, { deployment, family, hasPod }, settings, scan.now);
    const first = deployments.get(replicaSet.deployment ?? '');

    const confirm = async (evidence: Evidence): Promise<Verdict> => {
      const { facts } = evidence;
      const again =
        first && getOrAdd(rereads, first, () => new Fact(MAX_AGE_MS, () => readAgain(scan, first.metadata)));
      const [deployment, ofPods] = await Promise.all([
        again && facts.firstOr(first, () => facts.get(again)),
        evidence.listed(pods, [PODS], metadata.namespace ?? ''),
      ]);
      return verdictBy(
        deployment,
        ofPods.some((uids) => uids.includes(metadata.uid)),
      );
    };
    scan.propose(REPLICA_SETS, metadata, raw, { verdict: verdictBy(first, false), confirm });
  }
  return true;
}

async function readAgain({ reader }: Scan, before: Named & { uid: string }): Promise<Deployment | undefined> {
  const raw = await reader.get(DEPLOYMENTS, before);
  const deployment = raw === undefined ? undefined : parseOrFail(DEPLOYMENTS, deploymentSchema, raw);
  return deployment?.metadata.uid === before.uid ? deployment : undefined;
}
