import { COLLECTORS, isCollectorName } from '../collectors/index.ts';
import { keepMarkOn } from '../collectors/marks.ts';
import type { Chain, Found, JudgedObject } from '../collectors/scan.ts';
import { guardsOf, keptBy } from '../collectors/verdict.ts';
import type { Guard, Verdict } from '../collectors/verdict.ts';
import type { Named } from '../kube/objects/meta.ts';
import { isKind, NAMESPACES, PODS } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';

const MIRROR = 'kubernetes.io/config.mirror';

/** The namespace that decides whether an object is in scope. A Namespace is in scope by its own name. */
export function scopeOf(resource: Resource, { namespace, name }: Named): string | undefined {
  if (resource.isNamespaced) return namespace ?? '';
  return isKind(resource, NAMESPACES) ? name : undefined;
}

/** A collector's verdict under the guards that bind every collector. `outer` are those of the object's namespace. */
export function underGuards({ resource, metadata, verdict }: Found, outer: readonly Guard[]): Verdict {
  const isMirror = isKind(resource, PODS) && MIRROR in metadata.annotations;
  const own = [
    ...(isMirror ? [{ reason: 'MirrorPod', message: 'its kubelet would create it again' }] : []),
    ...keepMarkOn(metadata),
  ];
  // The rule's guards come before the marks: of an object that is no candidate, a sweep may not read the marks at all.
  const told = guardsOf(verdict);
  return (
    keptBy([...outer, ...told, ...own.filter(({ message }) => told.every((each) => each.message !== message))]) ??
    verdict
  );
}

/** A keep mark anywhere on an object's chain protects it, and so does a chain that could not be read. */
export function underChain(object: JudgedObject, chain: Chain): Verdict {
  const { verdict } = object;
  const marks = chain.owners.flatMap(({ resource, metadata }) => keepMarkOn(metadata, resource.kind));
  const isUnknown =
    chain.gap && verdict.decision === 'change' && (verdict.action === 'evict' || !isTolerated(object, chain));
  const unknown = isUnknown
    ? [{ reason: 'Unreadable', message: 'its workload could not be read, and may be marked' }]
    : [];
  return keptBy([...guardsOf(verdict), ...marks, ...unknown]) ?? verdict;
}

/** Whether a chain's gap is only a warning for this object's collector. */
export function isTolerated({ collector }: JudgedObject, { gap }: Chain): boolean {
  return (
    gap?.isWantOfRights === true && isCollectorName(collector) && COLLECTORS[collector].worksWithoutChains === true
  );
}
