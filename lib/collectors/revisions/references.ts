import type * as z from 'zod';
import { Cached } from '../../base/cached.ts';
import { getOrAdd, groupBy, unique } from '../../base/collections.ts';
import { SECOND } from '../../base/duration.ts';
import { configurationSchema, routerSchema } from '../../kube/objects/knative.ts';
import type { Configuration, Revision } from '../../kube/objects/knative.ts';
import type { KubeObject } from '../../kube/objects/meta.ts';
import { CONFIGURATIONS, ROUTES, SERVICES } from '../../kube/objects/resources.ts';
import type { Resource } from '../../kube/objects/resources.ts';
import type { ClusterReader } from '../../kube/reader.ts';
import { listProtectors } from '../../kube/reads.ts';
import type { Places } from '../../kube/reads.ts';
import { indexByName, indexRouters } from './family.ts';
import type { Index, Routers, Surroundings } from './family.ts';

/** How long a rollback can go unseen. */
const MAX_AGE_MS = 2 * SECOND;

/** One page of a list. A longer one is too slow to read again every two seconds, and its first page too old. */
const MOST_TO_READ_AGAIN = 500;

/** One reading of one kind. */
interface Reading<T> {
  index: T;
  /** For each namespace, a text that differs once any object in it does. */
  versions: ReadonlyMap<string | undefined, string>;
}

/** Where a rollback shows, in some namespaces. */
export interface References {
  configurations: Cached<Reading<Index<Configuration>>>;
  routes: Cached<Reading<Routers>>;
  services: Cached<Reading<Routers>>;
}

/** Nothing is read until a fact is refreshed. */
export function referencesIn(reader: ClusterReader, places: Places): References {
  const cached = <T extends KubeObject, I>(
    resource: Resource,
    schema: z.ZodType<T>,
    index: (objects: T[]) => I,
  ): Cached<Reading<I>> => {
    const readingOf = (objects: T[]): Reading<I> => ({ index: index(objects), versions: versionsOf(objects) });
    const read = async (): Promise<Reading<I>> => readingOf(await listProtectors(reader, resource, schema, places));
    return new Cached(MAX_AGE_MS, read, readingOf([]));
  };
  return {
    configurations: cached(CONFIGURATIONS, configurationSchema, indexByName),
    routes: cached(ROUTES, routerSchema, (routes) => indexRouters(ROUTES.kind, routes)),
    services: cached(SERVICES, routerSchema, (services) => indexRouters(SERVICES.kind, services)),
  };
}

function versionsOf(objects: readonly KubeObject[]): Reading<unknown>['versions'] {
  return new Map(
    [...groupBy(objects, ({ metadata }) => metadata.namespace)].map(([namespace, own]) => [
      namespace,
      own.map(({ metadata }) => `${metadata.uid}@${metadata.resourceVersion}`).join(),
    ]),
  );
}

/** While these stay the same, so does every verdict in the namespace. */
export function versionsIn(references: References, namespace: string | undefined): (string | undefined)[] {
  return factsOf(references).map(({ value }) => value.versions.get(namespace));
}

export function surroundingsOf(
  { configurations, routes, services }: References,
  running: Surroundings['running'],
): Surroundings {
  return {
    configurations: configurations.value.index,
    routes: routes.value.index,
    services: services.value.index,
    running,
  };
}

export function factsOf({ configurations, routes, services }: References): Cached<Reading<unknown>>[] {
  return [configurations, routes, services];
}

/** Reading everything again takes three requests however many namespaces have litter, but only a small cluster can afford it. */
export function chooseRereading(
  reader: ClusterReader,
  places: Places,
  everywhere: References,
  revisions: readonly Revision[],
): (namespace: string | undefined) => References {
  const { configurations, routes, services } = everywhere;
  const longest = Math.max(
    configurations.value.index.size,
    routes.value.index.byName.size,
    services.value.index.byName.size,
  );
  const isSpread = unique(revisions.map(({ metadata }) => metadata.namespace)).length > 1;
  if (places.length === 1 && isSpread && longest <= MOST_TO_READ_AGAIN) return () => everywhere;
  const byNamespace = new Map<string | undefined, References>();
  return (namespace) => getOrAdd(byNamespace, namespace, () => referencesIn(reader, [namespace]));
}
