import { advice, command } from '../base/advice.ts';
import { getOrAdd, unique } from '../base/collections.ts';
import { Failure } from '../base/errors.ts';
import type { Problem } from '../base/problem.ts';
import { COLLECTORS, namedKindsOf } from '../collectors/index.ts';
import type { CollectorName } from '../collectors/index.ts';
import { whyNever } from '../collectors/never.ts';
import type { Settings } from '../config/schema.ts';
import { addDumpHint } from '../kube/dump/hint.ts';
import { kindsNamed } from '../kube/objects/kinds.ts';
import {
  apiVersionOf,
  ENDPOINT_KINDS,
  fullName,
  isAnyOf,
  isKind,
  NAMESPACES,
  PODS,
} from '../kube/objects/resources.ts';
import type { Resource, Right } from '../kube/objects/resources.ts';
import type { ClusterReader } from '../kube/reader.ts';
import type { ScanRequest } from './request.ts';

// Kinds that a policy names, where a collector has none of its own.

/** Undefined for one that the cluster lacks. It throws for one that may not be deleted. */
async function resolveDeletable(reader: ClusterReader, name: string): Promise<Resource | undefined> {
  const resource = await reader.resolve(name);
  const refusal = resource && (whyNever(resource) ?? (resource.isReadOnly && 'the server cannot delete those'));
  if (!refusal) return resource;
  throw new Failure(`${name} means ${fullName(resource)}, and ${refusal}`, { hint: 'Take it out of the policy.' });
}

export interface ByKind<E> {
  groups: { resource: Resource; own: E[] }[];
  /** The names that mean nothing in this cluster. */
  absent: string[];
  errors: unknown[];
}

/** Gathers entries, in their order, by the kind that they name in whichever spelling. A name that fails stops no other. */
export async function groupByKind<E>(
  reader: ClusterReader,
  entries: readonly E[],
  nameOf: (entry: E) => string,
): Promise<ByKind<E>> {
  const absent: string[] = [];
  const errors: unknown[] = [];
  const resolved = new Map<string, Resource>();
  const resolve = async (name: string): Promise<void> => {
    const resource = await resolveDeletable(reader, name);
    if (resource) resolved.set(name, resource);
    else absent.push(name);
  };
  await Promise.all(
    unique(entries.map(nameOf)).map((name) => resolve(name).catch((error: unknown) => errors.push(error))),
  );

  // By version too: an expression is written for the fields of one.
  const groups = new Map<string, ByKind<E>['groups'][number]>();
  for (const entry of entries) {
    const resource = resolved.get(nameOf(entry));
    if (resource)
      getOrAdd(groups, `${apiVersionOf(resource)} ${resource.kind}`, () => ({ resource, own: [] })).own.push(entry);
  }
  return { groups: [...groups.values()], absent: absent.toSorted(), errors };
}

/** All that a collector may change in a cluster. A name that fails to resolve is left out, as it is from a sweep. */
export async function kindsOf(name: CollectorName, settings: Settings, reader: ClusterReader): Promise<Resource[]> {
  const { groups } = await groupByKind(reader, namedKindsOf(settings, name), (kind) => kind.name);
  return [...COLLECTORS[name].kinds, ...groups.map(({ resource }) => resource)];
}

/** Whether another collector of a scan has this kind too. It errs towards yes, since it asks no cluster. */
export function othersMayChoose(
  resource: Resource,
  name: CollectorName,
  { collectors, settings }: ScanRequest,
): boolean {
  const mayChoose = (other: CollectorName): boolean =>
    isAnyOf(COLLECTORS[other].kinds, resource) ||
    namedKindsOf(settings, other).some((kind) => kindsNamed(kind.name, [resource]).length > 0);
  return collectors.some((other) => other !== name && mayChoose(other));
}

export function absenceOf(name: string, { isDump }: Pick<ClusterReader, 'isDump'>): Problem {
  return isDump
    ? {
        message: `the dump has no ${name}, so none was judged`,
        ...addDumpHint(`${name} -A -o json --show-managed-fields`),
      }
    : {
        message: `this cluster has no kind ${name}`,
        ...advice`If it should have, compare the name with what ${command('kubectl api-resources')} prints.`,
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
  // For its undo copy, where it has a Service with no selector.
  if (isKind(resource, NAMESPACES))
    rights.push(...ENDPOINT_KINDS.map((kind): Right => ({ resource: kind, verb: 'list', where: 'cluster' })));
  return rights;
}
