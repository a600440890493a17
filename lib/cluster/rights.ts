import { getOrAdd } from '../base/collections.ts';
import { kindOf, stubSchema } from '../kube/objects/meta.ts';
import {
  CONTROLLER_REVISIONS,
  fullName,
  isAnyOf,
  KNATIVE_KINDS,
  PODS,
  REVISIONS,
  WORKLOAD_KINDS,
} from '../kube/objects/resources.ts';
import type { Resource, Right } from '../kube/objects/resources.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { inServedVersion, listIn } from '../kube/reads.ts';
import type { Places } from '../kube/reads.ts';
import type { Reach } from './cascade.ts';
import { BACKING_KINDS, checkedKinds, isChecked } from './checked-kinds.ts';
import { CONFIG_KINDS } from './dependents.ts';
import { resolveOwnerKind } from './owners.ts';
import { STEP_KINDS, stepsOf } from './runs.ts';

// The rights that the protections need, whichever collector proposes the change.

function addOn(group: string, ...kinds: string[]): Resource[] {
  return kinds.map((kind) => ({ kind, group, version: 'v1', plural: `${kind.toLowerCase()}s`, isNamespaced: true }));
}

const NODE_OWNERS = addOn('karpenter.sh', 'NodeClaim', 'NodePool').map((kind) => ({ ...kind, isNamespaced: false }));

/** Add-ons that often control pods or nodes. Their versions do not matter to a role. */
export const COMMON_OWNERS: readonly Resource[] = [
  ...KNATIVE_KINDS,
  ...addOn('', 'ReplicationController'),
  ...addOn('argoproj.io', 'Rollout', 'Workflow', 'CronWorkflow'),
  ...addOn('tekton.dev', 'TaskRun', 'PipelineRun'),
  ...addOn('batch.volcano.sh', 'Job'),
  ...addOn('sparkoperator.k8s.io', 'SparkApplication', 'ScheduledSparkApplication'),
  ...addOn('keda.sh', 'ScaledJob'),
  ...NODE_OWNERS,
];

/** The kinds that a cluster has, or that it may have, beyond Kubernetes's core. */
export interface FurtherKinds {
  /** As `checkedKinds` takes them. */
  served: readonly Resource[];
  owners: readonly Resource[];
}

const WITHOUT_OWNER = 'litter beneath such an owner is blocked';
export const WITHOUT_WATCH = 'a long apply lists a large kind again and again';

/** For a change to an object of one kind. With no `reach`, the change takes nothing along. */
export function protectionRights(candidate: Resource, reach: Reach | undefined, kinds: FurtherKinds): Right[] {
  const right = (resource: Resource, verb: Right['verb']): Right => ({
    resource,
    verb,
    where: candidate.isNamespaced && resource.isNamespaced ? 'scope' : 'cluster',
  });
  const toGet = (owners: readonly Resource[]): Right[] =>
    owners.map((kind) => ({ ...right(kind, 'get'), ifMissing: WITHOUT_OWNER }));
  if (!reach) return toGet(kinds.owners.filter((kind) => isAnyOf(NODE_OWNERS, kind)));

  const { depth, unchecked } = reach;
  // A Revision is a template for pods, and so may name a claim that would go along.
  const templates = isAnyOf(kinds.served, REVISIONS) && isChecked(REVISIONS, unchecked) ? [REVISIONS] : [];
  const isRun = depth === 'steps';
  const history = isAnyOf(CONFIG_KINDS, candidate) && isChecked(CONTROLLER_REVISIONS, unchecked);
  const along = checkedKinds(candidate, depth, unchecked, isRun ? STEP_KINDS : kinds.served);
  const listed = [...along, ...templates, ...(history ? [CONTROLLER_REVISIONS] : [])];
  return [
    ...listed.map((kind) => right(kind, 'list')),
    ...listed.map((kind) => ({ ...right(kind, 'watch'), applyOnly: true, ifMissing: WITHOUT_WATCH })),
    ...[PODS, ...WORKLOAD_KINDS].map((kind) => right(kind, 'get')),
    ...toGet(isRun ? stepsOf(candidate) : []),
    ...toGet(kinds.owners.filter((kind) => !isAnyOf([PODS, ...WORKLOAD_KINDS, ...NODE_OWNERS], kind))),
  ];
}

/** For whoever may delete storage: a mark on a volume, or on a snapshot's content, protects what is bound to it. */
export function backingRights(unchecked: readonly string[]): Right[] {
  return BACKING_KINDS.filter((kind) => isChecked(kind, unchecked)).flatMap((resource): Right[] => [
    { resource, verb: 'list', where: 'cluster' },
    { resource, verb: 'watch', where: 'cluster', applyOnly: true, ifMissing: WITHOUT_WATCH },
  ]);
}

/** The kinds that own objects of some kinds, and the kinds above those. What cannot be read is in `errors`. */
export async function ownerKindsAbove(
  reader: ClusterReader,
  kinds: readonly Resource[],
  places: Places,
): Promise<{ owners: Resource[]; errors: unknown[] }> {
  const errors: unknown[] = [];
  const owners = new Map<string, Resource>();
  const climbs = new Map<string, Promise<void>>();

  const climb = async (kind: Resource): Promise<void> => {
    const named = new Map<string, Promise<Resource | undefined>>();
    await inServedVersion(reader, kind, (served) =>
      listIn(reader, served, kind.isNamespaced ? places : [undefined], { form: 'stub', mayResume: true }, (raw) => {
        for (const owner of stubSchema.safeParse(raw).data?.metadata.ownerReferences ?? []) {
          const resolve = (): Promise<Resource | undefined> => resolveOwnerKind(reader, owner).catch(fail);
          void getOrAdd(named, `${kindOf(owner).group}/${owner.kind}`, resolve);
        }
      }),
    );
    for (const owner of await Promise.all(named.values())) {
      if (owner) owners.set(fullName(owner), owner);
      if (owner) start(owner);
    }
  };
  const fail = (error: unknown): undefined => void errors.push(error);
  const start = (kind: Resource): void => void getOrAdd(climbs, fullName(kind), () => climb(kind).catch(fail));

  kinds.forEach(start);
  // The map grows while it is walked.
  for (const each of climbs.values()) await each;
  return { owners: [...owners.values()], errors };
}
