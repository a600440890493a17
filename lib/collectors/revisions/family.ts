import { compareText, getOrAdd, unique } from '../../base/collections.ts';
import { SERVING } from '../../kube/objects/knative.ts';
import type { Autoscaler, Configuration, Revision, Router } from '../../kube/objects/knative.ts';
import { controllerOf, qualifiedName } from '../../kube/objects/meta.ts';
import type { KubeObject } from '../../kube/objects/meta.ts';

/** Objects by `namespace/name`. */
export type Index<T> = ReadonlyMap<string, T>;

export function indexByName<T extends KubeObject>(objects: readonly T[]): Index<T> {
  return new Map(objects.map((object) => [qualifiedName(object.metadata), object]));
}

/** Routes or Services, indexed so that judging a Revision does not scan them. */
export interface Routers {
  byName: Index<Router>;
  /** For each Revision, who names it and where. */
  references: Index<readonly string[]>;
}

export function indexRouters(kind: string, routers: readonly Router[]): Routers {
  const references = new Map<string, string[]>();
  for (const router of routers) {
    const { namespace, name } = router.metadata;
    for (const part of ['spec', 'status'] as const) {
      for (const revision of unique(router[part].traffic.flatMap(({ revisionName }) => revisionName ?? []))) {
        const key = qualifiedName({ namespace, name: revision });
        getOrAdd(references, key, () => []).push(`${kind} ${name} names it in ${part}.traffic`);
      }
    }
  }
  return { byName: indexByName(routers), references };
}

/** Everything around Revisions that can show one to be in use. */
export interface Surroundings {
  configurations: Index<Configuration>;
  routes: Routers;
  services: Routers;
  autoscalers: Index<Autoscaler>;
}

/** The `namespace/name` of a Revision's Configuration. Knative goes by the label, not by owner references. */
export function familyOf({ metadata: { namespace, labels } }: Revision): string {
  return qualifiedName({ namespace, name: labels[SERVING.configuration] ?? '' });
}

/** The Service that a Revision belongs to, by any of the ways in which that shows. */
export function servicesOf(revision: Revision, { metadata }: Configuration, { byName }: Routers): Router[] {
  const names = [
    revision.metadata.labels[SERVING.service],
    metadata.labels[SERVING.service],
    controllerOf(metadata)?.name,
    metadata.name,
  ];
  return unique(names).flatMap(
    (name) => (name && byName.get(qualifiedName({ namespace: metadata.namespace, name }))) || [],
  );
}

/** For ties: Knative's times are whole seconds. */
export function compareGenerations(a: Revision, b: Revision): number {
  const generation = ({ metadata }: Revision): number => Number(metadata.labels[SERVING.configurationGeneration]) || 0;
  return generation(a) - generation(b) || compareText(a.metadata.name, b.metadata.name);
}
