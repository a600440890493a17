import { compareText, getOrAdd, unique } from '../../base/collections.ts';
import { SERVING } from '../../kube/objects/knative.ts';
import type { Configuration, Revision, Router } from '../../kube/objects/knative.ts';
import { controllerOf, qualifiedName } from '../../kube/objects/meta.ts';
import type { KubeObject } from '../../kube/objects/meta.ts';
import type { RevisionGuard } from './reasons.ts';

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
  /** For each Revision that its autoscaler keeps, why. */
  running: Index<RevisionGuard>;
}

/** One Configuration, with its Revisions and the Service that they belong to. */
export interface Family {
  configuration: Configuration;
  services: readonly Router[];
  revisions: readonly Revision[];
}

/** Undefined where the Configuration of `revisions` is gone. */
export function familyAmong(
  revisions: readonly Revision[],
  around: Pick<Surroundings, 'configurations' | 'services'>,
): Family | undefined {
  const configuration = revisions[0] && around.configurations.get(familyOf(revisions[0]));
  if (!configuration) return undefined;
  const services = unique(revisions.flatMap((revision) => servicesOf(revision, configuration, around.services)));
  return { configuration, services, revisions };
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

/** The generation of its Configuration that a Revision was made from. */
export function generationOf({ metadata }: KubeObject): number | undefined {
  const label = metadata.labels[SERVING.configurationGeneration] ?? '';
  return /^\d+$/.test(label) ? Number(label) : undefined;
}

/** For ties: Knative's times are whole seconds. */
export function compareGenerations(a: Revision, b: Revision): number {
  return (generationOf(a) ?? 0) - (generationOf(b) ?? 0) || compareText(a.metadata.name, b.metadata.name);
}

export interface Dated {
  revision: Revision;
  lastActive: number;
}

/** The least recently active first. One whose time cannot be read is left out. */
export function oldestFirst(
  revisions: readonly Revision[],
  timeOf: (revision: Revision) => number | undefined,
): Dated[] {
  return revisions
    .flatMap((revision) => {
      const lastActive = timeOf(revision);
      return lastActive === undefined ? [] : { revision, lastActive };
    })
    .toSorted((a, b) => a.lastActive - b.lastActive || compareGenerations(a.revision, b.revision));
}
