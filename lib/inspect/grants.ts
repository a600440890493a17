import { eventRights } from '../apply/events/drafts.ts';
import { LEASE_RIGHTS } from '../apply/lease.ts';
import { unique } from '../base/collections.ts';
import { COLLECTOR_NAMES, COLLECTORS, isSafeguarded, namedKindsOf, switchesOf } from '../collectors/index.ts';
import type { CollectorName } from '../collectors/index.ts';
import type { NamespaceSettings, Settings } from '../config/schema.ts';
import { isKind, NAMESPACES } from '../kube/objects/resources.ts';
import type { Right } from '../kube/objects/resources.ts';
import { namedKindRights } from '../plan/named-kinds.ts';
import { fewNamespaces, namedNamespaces, scopeRights } from '../cluster/namespaces.ts';
import { SAFEGUARD_KINDS, safeguardRights } from '../plan/safeguards/safeguard.ts';
import { chainRights } from '../plan/workloads.ts';
import { certainMeanings } from './kinds.ts';
import type { Meanings } from './kinds.ts';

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
  meanings?: Meanings | undefined;
}

/**
 * The rights for any settings whose keys each have a value that some entry of `possible` has. Each key is bounded by
 * itself, so no combination of layers can need more.
 */
export function grantsFor(possible: readonly Settings[], options: GrantOptions): Grant[] {
  const own = (options.collectors ?? COLLECTOR_NAMES)
    .filter((name) => possible.some((settings) => switchesOf(settings, name).enabled))
    .flatMap((name) => rightsOf(name, possible, options));
  if (own.length === 0) return [];

  const scopes = possible.map(({ namespaces }) => namespaces);
  // What belongs to an object outside all namespaces is kept by the marks of its own Namespace.
  const forScope = own.some(
    ({ resource, where }) => where === 'scope' || (where === 'cluster' && resource.isNamespaced),
  )
    ? scopes.flatMap(scopeRights)
    : [];
  const changed = own.filter(({ applyOnly }) => applyOnly).map(({ resource }) => resource);
  const lease = changed.length > 0 ? LEASE_RIGHTS : [];
  const forEvents = eventRights(
    possible.map(({ events }) => events),
    changed,
  );
  const grants = [...forScope, ...own, ...lease, ...forEvents].flatMap((right) => place(right, scopes));
  return [...new Map(grants.map((grant) => [JSON.stringify(grant), grant])).values()];
}

/** A collector's own, and those for what the engine reads about its candidates. */
function rightsOf(name: CollectorName, possible: readonly Settings[], options: GrantOptions): Right[] {
  const { readOnly, serverVersion, meanings = certainMeanings } = options;
  const own = COLLECTORS[name].rights(
    possible.map((settings) => settings[name]),
    serverVersion,
  );
  const named = possible
    .flatMap((settings) => namedKindsOf(settings, name))
    .flatMap(({ name: kind, isTrial }) => meanings(kind).map((resource) => ({ resource, isTrial })));
  const forNamed = named.flatMap(({ resource, isTrial }) =>
    namedKindRights(resource).filter(({ applyOnly }) => !isTrial || !applyOnly),
  );
  const swept = [...own.filter(({ applyOnly }) => applyOnly), ...named].map(({ resource }) => resource);
  const checked = isSafeguarded(name) ? SAFEGUARD_KINDS.flatMap(meanings) : [];
  const forEngine = unique(swept).flatMap((resource) => [
    ...chainRights(resource).map((right) => (isSafeguarded(name) ? { ...right, ifMissing: undefined } : right)),
    ...safeguardRights(resource, checked),
  ]);
  const mayApply = !readOnly && possible.some((settings) => !switchesOf(settings, name).isTrial);
  return [...own, ...forNamed, ...forEngine].filter(({ applyOnly }) => mayApply || !applyOnly);
}

function place({ where, ...right }: Right, scopes: readonly NamespaceSettings[]): Grant[] {
  // A Namespace is in scope by its own name.
  if (right.verb === 'delete' && isKind(right.resource, NAMESPACES)) {
    const names = placesOf(scopes, namedNamespaces);
    if (names.every((name) => name !== undefined))
      return names.length > 0 ? [{ ...right, names, namespace: undefined }] : [];
  }
  if (where === 'cluster') return [{ ...right, namespace: undefined }];
  if (where !== 'scope') return [{ ...right, ...where }];
  // Many namespaces are listed in one request for the whole cluster, and still written to one by one.
  const namesIn = right.verb === 'list' ? fewNamespaces : namedNamespaces;
  return placesOf(scopes, namesIn).map((namespace) => ({ ...right, namespace }));
}

function placesOf(scopes: readonly NamespaceSettings[], namesIn: typeof namedNamespaces): (string | undefined)[] {
  return unique(scopes.flatMap((scope) => namesIn(scope.include, scope) ?? [undefined]));
}
