import { eventRights } from '../apply/events/drafts.ts';
import { LEASE_RIGHTS } from '../apply/lease.ts';
import { unique, uniqueByValue } from '../base/collections.ts';
import { depthForNamedKind, depthForOwnKind } from '../cluster/checked-kinds.ts';
import type { Depth } from '../cluster/checked-kinds.ts';
import { fewNamespaces, namedNamespaces, scopeRights } from '../cluster/namespaces.ts';
import type { Narrowing, Selection } from '../cluster/namespaces.ts';
import { backingRights, protectionRights, WITHOUT_WATCH } from '../cluster/rights.ts';
import { COLLECTOR_NAMES, COLLECTORS } from '../collectors/index.ts';
import type { CollectorName } from '../collectors/index.ts';
import type { Settings } from '../config/schema.ts';
import { isAnyOf, isKind, NAMESPACES } from '../kube/objects/resources.ts';
import type { Resource, Right } from '../kube/objects/resources.ts';
import { namedKindRights } from '../plan/named-kinds.ts';
import { ANY_CLUSTER } from './kinds.ts';
import type { ClusterKinds } from './kinds.ts';
import { mayBeEnabled, possibleKinds, possibleOptions } from './possible.ts';
import type { PossibleKind, PossibleOptions } from './possible.ts';

/** A right in one namespace, or everywhere. */
export interface Grant extends Omit<Right, 'where'> {
  namespace: string | undefined;
  /** No Role can be made in a namespace that a cluster lacks. */
  mayBeAbsent?: boolean | undefined;
}

export interface GrantOptions {
  readOnly: boolean;
  serverVersion?: string | undefined;
  collectors?: readonly CollectorName[] | undefined;
  kinds?: ClusterKinds | undefined;
  /** Those of the collectors' own kinds that the cluster does not serve. */
  absent?: readonly Resource[] | undefined;
}

/** What a collector, or one of its rules, needs for its own reads and writes. */
interface Need extends PossibleOptions {
  rights: Right[];
  /** Unset for a collector's own kinds, of which each has its own. */
  depth?: Depth;
}

/**
 * The rights for any settings whose keys each have a value that some entry of `possible` has. Each key is bounded by
 * itself, so no combination of layers can need more.
 */
export function grantsFor(possible: readonly Settings[], options: GrantOptions): Grant[] {
  const { readOnly, kinds = ANY_CLUSTER } = options;
  const selections = uniqueByValue(possible.map(({ namespaces }) => namespaces));
  const events = possible.map((settings) => settings.events);

  const grants = needsOf(possible, options).flatMap(
    ({ rights, depth, narrowings, unchecked, mayApply, mayDeleteVolumes }) => {
      const writes = rights.filter(({ applyOnly, verb }) => applyOnly && verb !== 'watch');
      const changed = writes.map(({ resource }) => resource);
      const all = [
        ...rights,
        ...writes.flatMap(({ resource, verb }) =>
          unchecked.flatMap((each) =>
            protectionRights(
              resource,
              verb === 'patch' ? undefined : { depth: depth ?? depthForOwnKind(resource), unchecked: each },
              kinds,
            ),
          ),
        ),
        ...(mayDeleteVolumes && writes.some(({ verb }) => verb === 'delete') ? unchecked.flatMap(backingRights) : []),
        ...(writes.length > 0 ? [...LEASE_RIGHTS, ...eventRights(events, changed)] : []),
      ].filter(({ applyOnly }) => !applyOnly || (mayApply && !readOnly));
      // What belongs to an object outside all namespaces is kept by the marks of its own Namespace.
      const forScope = all.some(({ resource, verb }) => verb === 'list' && resource.isNamespaced)
        ? selections.flatMap(scopeRights)
        : [];
      return uniqueByValue([...forScope, ...all]).flatMap((right) => place(right, selections, narrowings));
    },
  );
  return uniqueByValue(grants);
}

function needsOf(possible: readonly Settings[], options: GrantOptions): Need[] {
  const { collectors = COLLECTOR_NAMES, serverVersion, kinds = ANY_CLUSTER, absent = [] } = options;
  const own = mayBeEnabled(possible, collectors).map((name): Need => {
    const sections = possible.map((settings) => settings[name]);
    return {
      ...possibleOptions(possible, name),
      rights: COLLECTORS[name].rights(sections, serverVersion).filter(({ resource }) => !isAnyOf(absent, resource)),
    };
  });
  const named = possibleKinds(possible, collectors).flatMap((each) =>
    kinds.meanings(each.name).map((resource) => ({ ...each, resource })),
  );
  return [
    ...own,
    ...named.map((each): Need => ({
      ...each,
      rights: namedKindRights(each.resource),
      depth: depthForNamedKind(each.resource),
    })),
    ...named.map((each) => sharedList(each, named)),
  ];
}

type ResolvedKind = PossibleKind & { resource: Resource };

/** One list serves all the rules for a kind. Where they name many namespaces between them, it is of the whole cluster. */
function sharedList(one: ResolvedKind, all: readonly ResolvedKind[]): Need {
  const { collector, resource } = one;
  const together = all.filter((each) => each.collector === collector && isKind(each.resource, resource));
  const lists = namedKindRights(resource).filter(({ verb }) => verb === 'list');
  const watches = lists.map((list): Right => ({ ...list, verb: 'watch', applyOnly: true, ifMissing: WITHOUT_WATCH }));
  const rights = one.isWatched ? [...lists, ...watches] : lists;
  return { ...one, narrowings: [together.flatMap(({ narrowings }) => narrowings.flat())], rights };
}

function place(
  { where, ...right }: Right,
  selections: readonly Selection[],
  narrowings: readonly Narrowing[],
): Grant[] {
  const placesBy = (namesIn: typeof namedNamespaces): (string | undefined)[] =>
    unique(selections.flatMap((selection) => narrowings.flatMap((each) => namesIn(selection, each) ?? [undefined])));

  // A Namespace is in scope by its own name.
  if (right.verb === 'delete' && isKind(right.resource, NAMESPACES)) {
    const names = placesBy(namedNamespaces);
    if (names.every((name) => name !== undefined))
      return names.length > 0 ? [{ ...right, names, namespace: undefined }] : [];
  }
  if (where === 'cluster') return [{ ...right, namespace: undefined }];
  if (where !== 'scope') return [{ ...right, ...where }];
  // Many namespaces are listed in one request for the whole cluster, and still written to one by one.
  const isList = right.verb === 'list' || right.verb === 'watch';
  return placesBy(isList ? fewNamespaces : namedNamespaces).map((namespace) => ({ ...right, namespace }));
}

/** Whether whoever has the first needs not be given the second. */
export function covers(a: Grant, b: Grant): boolean {
  if (!isKind(a.resource, b.resource) || a.subresource !== b.subresource || a.verb !== b.verb) return false;
  const hasNames = !a.names || (b.names?.every((name) => a.names?.includes(name)) ?? false);
  return hasNames && (a.namespace === undefined || a.namespace === b.namespace);
}

export function withoutNarrower(grants: readonly Grant[]): Grant[] {
  return grants.filter((grant) => !grants.some((other) => covers(other, grant) && !covers(grant, other)));
}
