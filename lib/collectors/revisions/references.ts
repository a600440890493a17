import { Cached } from '../../base/cached.ts';
import { getOrAdd, unique } from '../../base/collections.ts';
import { SECOND } from '../../base/duration.ts';
import { configurationSchema, routerSchema } from '../../kube/objects/knative.ts';
import type { Configuration, Revision } from '../../kube/objects/knative.ts';
import { CONFIGURATIONS, ROUTES, SERVICES } from '../../kube/objects/resources.ts';
import type { Resource } from '../../kube/objects/resources.ts';
import type { ClusterReader } from '../../kube/reader.ts';
import { listProtectors } from '../../kube/reads.ts';
import type { Places } from '../../kube/reads.ts';
import { indexByName, indexRouters } from './family.ts';
import type { Index, Routers } from './family.ts';

/** How long a rollback can go unseen. */
const MAX_AGE_MS = 2 * SECOND;

/** One page of a list. A longer one is too slow to read again every two seconds, and its first page too old. */
const MOST_TO_READ_AGAIN = 500;

/** Where a rollback shows, in some namespaces. */
export interface References {
  configurations: Cached<Index<Configuration>>;
  routes: Cached<Routers>;
  services: Cached<Routers>;
}

/** Nothing is read until a fact is refreshed. */
export function referencesIn(reader: ClusterReader, places: Places): References {
  const routers = (resource: Resource): Cached<Routers> =>
    new Cached(
      MAX_AGE_MS,
      async () => indexRouters(resource.kind, await listProtectors(reader, resource, routerSchema, places)),
      indexRouters(resource.kind, []),
    );
  const configurations = async (): Promise<Index<Configuration>> =>
    indexByName(await listProtectors(reader, CONFIGURATIONS, configurationSchema, places));
  return {
    configurations: new Cached(MAX_AGE_MS, configurations, new Map()),
    routes: routers(ROUTES),
    services: routers(SERVICES),
  };
}

export function factsOf({ configurations, routes, services }: References): Cached<unknown>[] {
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
  const longest = Math.max(configurations.value.size, routes.value.byName.size, services.value.byName.size);
  const isSpread = unique(revisions.map(({ metadata }) => metadata.namespace)).length > 1;
  if (places.length === 1 && isSpread && longest <= MOST_TO_READ_AGAIN) return () => everywhere;
  const byNamespace = new Map<string | undefined, References>();
  return (namespace) => getOrAdd(byNamespace, namespace, () => referencesIn(reader, [namespace]));
}
