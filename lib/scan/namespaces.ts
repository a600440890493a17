import { unique } from '../base/collections.ts';
import { hasAll, isLiteral, isSelected } from '../base/match.ts';
import { keepMarkOn } from '../collectors/marks.ts';
import type { Guard } from '../collectors/verdict.ts';
import type { NamespaceSettings } from '../config/schema.ts';
import type { Marked } from '../kube/objects/meta.ts';
import { NAMESPACES } from '../kube/objects/resources.ts';
import type { Right } from '../kube/objects/resources.ts';

/** What protects everything in a namespace. `namespace` is its object, if that was seen. */
export function namespaceGuards(name: string, namespace: Marked | undefined, settings: NamespaceSettings): Guard[] {
  if (!isSelected(settings, name)) {
    return [{ reason: 'OutOfScope', message: `namespaces.include and exclude leave out ${name}` }];
  }
  if (!namespace) return [{ reason: 'NamespaceUnknown', message: `Namespace ${name} was not seen` }];
  if (!hasAll(settings.labels, namespace.labels)) {
    return [{ reason: 'OutOfScope', message: `Namespace ${name} does not match namespaces.labels` }];
  }
  return keepMarkOn(namespace, 'Namespace');
}

/** Up to this many, asking each namespace is cheaper than listing the cluster, and needs fewer rights. */
const FEW_NAMESPACES = 10;

/** The selected namespaces among `patterns`, where those are all plain names. */
export function namedNamespaces(patterns: readonly string[], settings: NamespaceSettings): string[] | undefined {
  return patterns.every(isLiteral) ? unique(patterns).filter((name) => isSelected(settings, name)) : undefined;
}

/** The same, where they are few. */
export function fewNamespaces(patterns: readonly string[], settings: NamespaceSettings): string[] | undefined {
  const names = namedNamespaces(patterns, settings);
  return names && names.length <= FEW_NAMESPACES ? names : undefined;
}

export function scopeRights(settings: NamespaceSettings): Right[] {
  const names = fewNamespaces(settings.include, settings);
  if (names) return names.length > 0 ? [{ resource: NAMESPACES, verb: 'get', where: 'cluster', names }] : [];
  return (['get', 'list'] as const).map((verb) => ({ resource: NAMESPACES, verb, where: 'cluster' }));
}
