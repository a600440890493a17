import { Failure } from '../base/errors.ts';
import type { Problem } from '../base/problem.ts';
import { COLLECTORS, namedKindsOf } from '../collectors/index.ts';
import type { CollectorName } from '../collectors/index.ts';
import { whyNever } from '../collectors/never.ts';
import type { Settings } from '../config/schema.ts';
import { fullName, isKind, PODS } from '../kube/objects/resources.ts';
import type { Resource, Right } from '../kube/objects/resources.ts';
import type { ClusterReader } from '../kube/reader.ts';

// Kinds that a policy names, where a collector has none of its own.

/** Undefined for one that the cluster lacks. It throws for one that may not be deleted. */
export async function resolveDeletable(reader: ClusterReader, name: string): Promise<Resource | undefined> {
  const resource = await reader.resolve(name);
  const refusal = resource && (whyNever(resource) ?? (resource.isReadOnly && 'the server cannot delete those'));
  if (!refusal) return resource;
  throw new Failure(`${name} means ${fullName(resource)}, and ${refusal}`, { hint: 'Take it out of the policy.' });
}

/** All that a collector may change in a cluster. A name that fails to resolve is left out, as it is from a sweep. */
export async function kindsOf(name: CollectorName, settings: Settings, reader: ClusterReader): Promise<Resource[]> {
  const named = await Promise.all(
    namedKindsOf(settings, name).map((kind) => resolveDeletable(reader, kind.name).catch(() => undefined)),
  );
  return [...COLLECTORS[name].kinds, ...named.filter((resource) => resource !== undefined)];
}

export function absenceOf(name: string, { isDump }: Pick<ClusterReader, 'isDump'>): Problem {
  return isDump
    ? {
        message: `the dump has no ${name}, so none was judged`,
        hint: `Add another --from with: kubectl get ${name} -A -o json --show-managed-fields`,
      }
    : {
        message: `this cluster has no kind ${name}`,
        hint: 'If it should have, compare the name with what `kubectl api-resources` prints.',
      };
}

export function namedKindRights(resource: Resource): Right[] {
  const where = resource.isNamespaced ? 'scope' : 'cluster';
  const rights: Right[] = [
    { resource, verb: 'list', where },
    { resource, verb: 'delete', where, applyOnly: true },
  ];
  if (isKind(resource, PODS))
    rights.push({ resource, subresource: 'eviction', verb: 'create', where, applyOnly: true });
  return rights;
}
