import { matchesAny } from '../base/match.ts';
import type { Narrowing } from '../cluster/namespaces.ts';
import type { Scope } from '../cluster/scope.ts';
import type { ScanScope } from '../collectors/scan.ts';

/** The sweep's scope, as a collector that keeps to `patterns` has it. */
export function scanScope(scope: Scope, patterns: Narrowing, listed = patterns): ScanScope {
  return {
    places: scope.places(listed),
    isNarrowed: scope.isNarrowed,
    selects: (namespace) => scope.selects(namespace) && keepsTo(patterns, namespace),
    whole: async () => scanScope(await scope.whole(), patterns),
  };
}

/** Whoever names namespaces takes nothing that is outside all of them. */
export function keepsTo(patterns: Narrowing, namespace: string | undefined): boolean {
  return patterns.includes('*') || (namespace !== undefined && matchesAny(patterns, namespace));
}
