import * as z from 'zod';
import { Cached } from '../../base/cached.ts';
import { getOrAdd } from '../../base/collections.ts';
import { SECOND } from '../../base/duration.ts';
import { optional, part } from '../../kube/objects/fields.ts';
import { metaSchema } from '../../kube/objects/meta.ts';
import { parseOrFail } from '../../kube/objects/parse.ts';
import type { Pod } from '../../kube/objects/pod.ts';
import { DEPLOYMENTS, isKind, STATEFUL_SETS } from '../../kube/objects/resources.ts';
import type { Chain, Scan } from '../scan.ts';

/** What a pod's controllers mean for removing it. */
export type WorkloadTrait =
  | 'plain'
  /** A Deployment with `strategy: Recreate`. */
  | 'recreates'
  /** A StatefulSet with `whenScaled: Delete`. */
  | 'deletesClaims'
  /** We lack the rights to read it, or a dump lacks its kind. */
  | 'denied'
  | 'unreadable';

type Owner = Chain['owners'][number];

/** How long a change to a workload during a sweep can go unseen. */
const MAX_AGE_MS = 10 * SECOND;

const ownerSchema = z.object({
  metadata: metaSchema.pick({ uid: true }),
  spec: part({
    strategy: part({ type: optional(z.string()) }),
    persistentVolumeClaimRetentionPolicy: part({ whenScaled: optional(z.string()) }),
  }),
});

/** A chain holds only metadata, so each Deployment or StatefulSet on one is then read whole, once. */
export async function readWorkloads(scan: Scan, pods: readonly Pod[]): Promise<Map<Pod, Cached<WorkloadTrait>>> {
  const chainOf = await scan.chainsOf(pods.map(({ metadata }) => metadata));
  const byUid = new Map<string, Cached<WorkloadTrait>>();
  const workloadOf = ({ owners, gap }: Chain): Cached<WorkloadTrait> => {
    if (gap && !gap.isWantOfRights) scan.fail(gap.error);
    if (gap) return settled(gap.isWantOfRights ? 'denied' : 'unreadable');
    const owner = owners.find(({ resource }) => isKind(resource, DEPLOYMENTS) || isKind(resource, STATEFUL_SETS));
    if (!owner) return settled('plain');
    return getOrAdd(
      byUid,
      owner.metadata.uid,
      () => new Cached<WorkloadTrait>(MAX_AGE_MS, () => readOwner(scan, owner), 'unreadable'),
    );
  };
  const workloads = new Map(pods.map((pod) => [pod, workloadOf(chainOf(pod.metadata))]));
  await Promise.all([...byUid.values()].map((each) => each.refresh().catch((error: unknown) => scan.fail(error))));
  return workloads;
}

function settled(workload: WorkloadTrait): Cached<WorkloadTrait> {
  return new Cached(Infinity, async () => workload, workload, 0);
}

async function readOwner({ reader }: Scan, { resource, metadata }: Owner): Promise<WorkloadTrait> {
  const raw = await reader.get(resource, metadata);
  const owner = raw === undefined ? undefined : parseOrFail(resource, ownerSchema, raw);
  // One that was made anew under the same name does not control the pod.
  if (owner?.metadata.uid !== metadata.uid) return 'plain';
  const { strategy, persistentVolumeClaimRetentionPolicy: claims } = owner.spec;
  if (strategy.type === 'Recreate') return 'recreates';
  return claims.whenScaled === 'Delete' ? 'deletesClaims' : 'plain';
}
