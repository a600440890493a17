import { LEASE_RIGHTS } from '../apply/lease.ts';
import { unique } from '../base/collections.ts';
import { COLLECTORS, enabledCollectors, switchesOf } from '../collectors/index.ts';
import type { NamespaceSettings, Settings } from '../config/schema.ts';
import type { Right } from '../kube/objects/resources.ts';
import { fewNamespaces, namedNamespaces, scopeRights } from '../scan/namespaces.ts';
import { chainRights } from '../scan/workloads.ts';

/** A right in one namespace, or everywhere. */
export interface Grant extends Omit<Right, 'where'> {
  namespace: string | undefined;
  /** No Role can be made in a namespace that a cluster lacks. */
  mayBeAbsent?: boolean | undefined;
}

export interface GrantOptions {
  readOnly: boolean;
  serverVersion?: string | undefined;
  collectors?: readonly string[] | undefined;
}

/**
 * The rights for any settings whose keys each have a value that some entry of `possible` has. Each key is bounded by
 * itself, so no combination of layers can need more.
 */
export function grantsFor(
  possible: readonly Settings[],
  { readOnly, serverVersion, collectors }: GrantOptions,
): Grant[] {
  const enabled = unique(possible.flatMap((settings) => enabledCollectors(settings, collectors)));
  const own = enabled.flatMap((name) => {
    const rights = COLLECTORS[name].rights(
      possible.map((settings) => settings[name]),
      serverVersion,
    );
    const chains = rights.filter(({ applyOnly }) => applyOnly).flatMap(({ resource }) => chainRights(resource));
    const mayApply = !readOnly && possible.some((settings) => !switchesOf(settings, name).isTrial);
    return [...rights, ...chains].filter(({ applyOnly }) => mayApply || !applyOnly);
  });
  if (own.length === 0) return [];

  const scopes = possible.map(({ namespaces }) => namespaces);
  const forScope = own.some(({ where }) => where === 'scope') ? scopes.flatMap(scopeRights) : [];
  const lease = own.some(({ applyOnly }) => applyOnly) ? LEASE_RIGHTS : [];
  const grants = [...forScope, ...own, ...lease].flatMap((right) => place(right, scopes));
  return [...new Map(grants.map((grant) => [JSON.stringify(grant), grant])).values()];
}

function place({ where, ...right }: Right, scopes: readonly NamespaceSettings[]): Grant[] {
  if (where === 'cluster') return [{ ...right, namespace: undefined }];
  if (where !== 'scope') return [{ ...right, ...where }];
  // Many namespaces are listed in one request for the whole cluster, and still written to one by one.
  const namesIn = right.verb === 'list' ? fewNamespaces : namedNamespaces;
  const places = unique(scopes.flatMap((scope) => namesIn(scope.include, scope) ?? [undefined]));
  return places.map((namespace) => ({ ...right, namespace }));
}
