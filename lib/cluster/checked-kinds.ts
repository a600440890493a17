import { advice, command } from '../base/advice.ts';
import { Failure } from '../base/errors.ts';
import { matchesAny } from '../base/match.ts';
import { isAddOnGroup, kindsNamed } from '../kube/objects/kinds.ts';
import {
  CLAIMS,
  fullName,
  isAnyOf,
  isKind,
  KNATIVE_KINDS,
  NAMESPACES,
  PODS,
  SNAPSHOT_CONTENTS,
  SNAPSHOTS,
  VOLUMES,
  WORKLOAD_KINDS,
} from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { STEP_KINDS, stepsOf } from './runs.ts';

// Which kinds are looked at before a deletion takes them along.

/** `core` is for a collector that knows its kinds, and `steps` for its pipeline runs. The others are for a kind that the policy names. */
export type Depth = 'core' | 'steps' | 'valuable' | 'all';

export const CORE_KINDS = [PODS, CLAIMS, ...WORKLOAD_KINDS];
export const STORAGE_KINDS = [CLAIMS, VOLUMES, SNAPSHOTS, SNAPSHOT_CONTENTS];
/** What a claim or a snapshot is bound to. Kubernetes deletes it after them, though they do not own it. */
export const BACKING_KINDS = [VOLUMES, SNAPSHOT_CONTENTS];
export const VALUABLE_KINDS = [VOLUMES, SNAPSHOTS, SNAPSHOT_CONTENTS, ...KNATIVE_KINDS];

/** Kubernetes makes these by itself, some with copies of other objects' labels. */
const NEVER_CHECKED = [
  'events',
  'events.events.k8s.io',
  'endpoints',
  'endpointslices.discovery.k8s.io',
  'leases.coordination.k8s.io',
  '*.metrics.k8s.io',
];

export function depthForOwnKind(resource: Resource): Depth {
  return stepsOf(resource).length > 0 ? 'steps' : 'core';
}

export function depthForNamedKind(resource: Resource): Depth {
  return isKind(resource, NAMESPACES) || isAddOnGroup(resource.group) ? 'all' : 'valuable';
}

/** A Namespace is always looked at, since it decides the scope of all that it holds. */
export function isChecked(resource: Resource, unchecked: readonly string[]): boolean {
  if (isAnyOf([...CORE_KINDS, NAMESPACES], resource)) return true;
  const isNamed = unchecked.some((name) => kindsNamed(name, [resource]).length > 0);
  return !isNamed && !matchesAny([...NEVER_CHECKED, ...unchecked], fullName(resource));
}

/**
 * The kinds that a candidate of this kind may take along, and that are looked at. `served` are the cluster's: all of them
 * for the depth `all`, and otherwise at least those that the depth adds.
 */
export function checkedKinds(
  candidate: Resource,
  depth: Depth,
  unchecked: readonly string[],
  served: readonly Resource[],
): Resource[] {
  const added = { core: [], steps: stepsOf(candidate), valuable: VALUABLE_KINDS, all: served }[depth];
  const further = served.filter((kind) => depth === 'all' || isAnyOf(added, kind));
  const always = [...CORE_KINDS, NAMESPACES];
  return [...always, ...further.filter((kind) => !isAnyOf(always, kind))].filter(
    (kind) => isChecked(kind, unchecked) && (kind.isNamespaced || !candidate.isNamespaced),
  );
}

/** Asks a cluster for what `checkedKinds` needs. It fails where a kind that should be looked at may be missing. */
export async function servedKinds(
  reader: ClusterReader,
  depth: Depth,
  unchecked: readonly string[],
): Promise<Resource[]> {
  if (depth === 'core') return [];
  if (depth !== 'all' || unchecked.includes('*')) {
    const wanted = (depth === 'steps' ? STEP_KINDS : VALUABLE_KINDS).filter((kind) => isChecked(kind, unchecked));
    return (await Promise.all(wanted.map((kind) => reader.resolve(fullName(kind))))).filter((kind) => !!kind);
  }

  const { kinds, unanswered } = await reader.kinds();
  const down = unanswered.find(({ group }) => !matchesAny([...NEVER_CHECKED, ...unchecked], `*.${group}`));
  if (down) {
    const { message } = Failure.within(`the kinds of ${down.group || 'the core group'} are not known`, down.error);
    const hint = advice`Mend that API, which ${command('kubectl get apiservices')} shows. Or add "*.${down.group}" to unchecked, so that its objects protect nothing.`;
    throw new Failure(message, { cause: down.error, hint });
  }
  const hidden = reader.isDump ? [] : CORE_KINDS.filter((kind) => !isAnyOf(kinds, kind));
  if (hidden.length > 0) {
    throw new Failure(`discovery does not show ${hidden.map(fullName).join(', ')}, so it may lack other kinds too`, {
      hint: 'The next run asks again. If this lasts, check any gateway in front of the API server.',
    });
  }
  return kinds;
}
