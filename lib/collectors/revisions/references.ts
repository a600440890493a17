import type * as z from 'zod';
import { getOrAdd, groupBy, unique } from '../../base/collections.ts';
import { SECOND } from '../../base/duration.ts';
import { Fact } from '../../cluster/facts.ts';
import type { Facts } from '../../cluster/facts.ts';
import { configurationSchema, routerSchema } from '../../kube/objects/knative.ts';
import type { Configuration, Revision } from '../../kube/objects/knative.ts';
import type { KubeObject } from '../../kube/objects/meta.ts';
import { CONFIGURATIONS, ROUTES, SERVICES } from '../../kube/objects/resources.ts';
import type { Resource } from '../../kube/objects/resources.ts';
import type { ClusterReader } from '../../kube/reader.ts';
import { listProtectors } from '../../kube/reads.ts';
import type { Places } from '../../kube/reads.ts';
import type { Scan } from '../scan.ts';
import { indexByName, indexRouters } from './family.ts';
import type { Index, Routers, Surroundings } from './family.ts';

/** How long a rollback can go unseen. */
const MAX_AGE_MS = 2 * SECOND;

/** One page of a list. A longer one is too slow to read again every two seconds, and its first page too old. */
const MOST_TO_READ_AGAIN = 500;

/** One reading of one kind. */
interface Indexed<T> {
  index: T;
  /** For each namespace, a text that differs once any object in it does. */
  versions: ReadonlyMap<string | undefined, string>;
}

/** Where a rollback shows, in some namespaces, at one moment. */
export interface References {
  configurations: Indexed<Index<Configuration>>;
  routes: Indexed<Routers>;
  services: Indexed<Routers>;
}

export type ReferenceFacts = { [Kind in keyof References]: Fact<References[Kind]> };

/** Nothing is read until a fact is asked for. */
export function referencesIn(reader: ClusterReader, places: Places): ReferenceFacts {
  const fact = <T extends KubeObject, I>(
    resource: Resource,
    schema: z.ZodType<T>,
    index: (objects: T[]) => I,
  ): Fact<Indexed<I>> =>
    new Fact(MAX_AGE_MS, async () => {
      const objects = await listProtectors(reader, resource, schema, places);
      return { index: index(objects), versions: versionsOf(objects) };
    });
  return {
    configurations: fact(CONFIGURATIONS, configurationSchema, indexByName),
    routes: fact(ROUTES, routerSchema, (routes) => indexRouters(ROUTES.kind, routes)),
    services: fact(SERVICES, routerSchema, (services) => indexRouters(SERVICES.kind, services)),
  };
}

export async function readReferences(of: ReferenceFacts, facts: Facts): Promise<References> {
  const [configurations, routes, services] = await Promise.all([
    facts.get(of.configurations),
    facts.get(of.routes),
    facts.get(of.services),
  ]);
  return { configurations, routes, services };
}

function versionsOf(objects: readonly KubeObject[]): Indexed<unknown>['versions'] {
  return new Map(
    [...groupBy(objects, ({ metadata }) => metadata.namespace)].map(([namespace, own]) => [
      namespace,
      own.map(({ metadata }) => `${metadata.uid}@${metadata.resourceVersion}`).join(),
    ]),
  );
}

/** While these stay the same, so does every verdict in the namespace. */
export function versionsIn(
  { configurations, routes, services }: References,
  namespace: string | undefined,
): (string | undefined)[] {
  return [configurations, routes, services].map(({ versions }) => versions.get(namespace));
}

export function surroundingsOf(
  { configurations, routes, services }: References,
  running: Surroundings['running'],
): Surroundings {
  return { configurations: configurations.index, routes: routes.index, services: services.index, running };
}

/** Reading everything again takes three requests however many namespaces have litter, but only a small cluster can afford it. */
export function chooseRereading(
  { reader, scope: { places } }: Scan,
  everywhere: ReferenceFacts,
  { configurations, routes, services }: References,
  revisions: readonly Revision[],
): (namespace: string | undefined) => ReferenceFacts {
  const longest = Math.max(configurations.index.size, routes.index.byName.size, services.index.byName.size);
  const isSpread = unique(revisions.map(({ metadata }) => metadata.namespace)).length > 1;
  if (places.length === 1 && isSpread && longest <= MOST_TO_READ_AGAIN) return () => everywhere;
  const byNamespace = new Map<string | undefined, ReferenceFacts>();
  return (namespace) => getOrAdd(byNamespace, namespace, () => referencesIn(reader, [namespace]));
}
