import { unique } from '../base/collections.ts';
import { isLiteral, isSelected, matchesAny } from '../base/match.ts';
import type { Labels } from '../base/match.ts';
import type { Named } from '../kube/objects/meta.ts';
import { isKind, NAMESPACES } from '../kube/objects/resources.ts';
import type { Resource, Right } from '../kube/objects/resources.ts';

/** The policy's `namespaces`. */
export interface Selection {
  include: readonly string[];
  exclude: readonly string[];
  labels: Labels;
}

/** Patterns that narrow a selection: a run's, or a collector's. */
export type Narrowing = readonly string[];

/** Up to this many, asking each namespace is cheaper than listing the cluster, and needs fewer rights. */
export const FEW_NAMESPACES = 10;

/** The namespace that decides whether an object is in scope. A Namespace is in scope by its own name. */
export function scopeOf(resource: Resource, { namespace, name }: Named): string | undefined {
  if (resource.isNamespaced) return namespace ?? '';
  return isKind(resource, NAMESPACES) ? name : undefined;
}

/** The namespaces that are left, where the selection or a narrowing gives them by plain names. */
export function namedNamespaces(selection: Selection, ...narrowings: Narrowing[]): string[] | undefined {
  const names = [...narrowings, selection.include].find((patterns) => patterns.every(isLiteral));
  const isLeft = (name: string): boolean =>
    isSelected(selection, name) && narrowings.every((patterns) => matchesAny(patterns, name));
  return names && unique(names).filter(isLeft);
}

/** The same, where they are few. */
export function fewNamespaces(selection: Selection, ...narrowings: Narrowing[]): string[] | undefined {
  const names = namedNamespaces(selection, ...narrowings);
  return names && names.length <= FEW_NAMESPACES ? names : undefined;
}

export function scopeRights(selection: Selection): Right[] {
  const names = fewNamespaces(selection);
  if (names) return names.length > 0 ? [{ resource: NAMESPACES, verb: 'get', where: 'cluster', names }] : [];
  return (['get', 'list'] as const).map((verb) => ({ resource: NAMESPACES, verb, where: 'cluster' }));
}
