import { unique } from '../base/collections.ts';
import { eachCluster } from '../base/each-cluster.ts';
import { Failure, InputError } from '../base/errors.ts';
import { ledBy } from '../base/problem.ts';
import type { Problem } from '../base/problem.ts';
import { COLLECTOR_NAMES, isSafeguarded, namedKindsOf } from '../collectors/index.ts';
import type { CollectorName } from '../collectors/index.ts';
import { whyNever } from '../collectors/never.ts';
import type { Settings } from '../config/schema.ts';
import { certainKind } from '../kube/objects/kinds.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { absenceOf, groupByKind } from '../plan/named-kinds.ts';
import { SAFEGUARD_KINDS } from '../plan/safeguards/safeguard.ts';
import { withConnection } from '../sweep/target.ts';
import type { ClusterSweep } from '../sweep/target.ts';

/** What the names of kinds mean, for `rbac` and `doctor`. In several clusters, one name can mean several. */
export type Meanings = (name: string) => Resource[];

export interface Resolution {
  meanings: Meanings;
  warnings: Problem[];
  errors: unknown[];
}

export const certainMeanings: Meanings = (name) => [certainKind(name) ?? []].flat();

export function namesIn(
  possible: readonly Settings[],
  collectors: readonly CollectorName[] = COLLECTOR_NAMES,
): string[] {
  const named = possible.flatMap((settings) => collectors.flatMap((each) => namedKindsOf(settings, each)));
  return unique(named.map(({ name }) => name));
}

/** The kinds that a sweep of this cluster would read, as it would resolve them. */
export async function kindsIn(
  reader: ClusterReader,
  settings: Settings,
  collectors: readonly CollectorName[],
): Promise<Resolution> {
  const named = await resolveAll(reader, namesIn([settings], collectors));
  const checked = new Map<string, Resource | undefined>();
  for (const name of collectors.some(isSafeguarded) ? SAFEGUARD_KINDS : [])
    checked.set(name, await reader.resolve(name).catch(() => certainKind(name)));
  return {
    ...named,
    meanings: (name) => (checked.has(name) ? [checked.get(name) ?? []].flat() : named.meanings(name)),
  };
}

/** Contacts the clusters only for a name whose meaning is not certain. With no cluster to ask, it refuses such a name. */
export async function kindsFor(
  names: readonly string[],
  sweeps: readonly ClusterSweep[] | undefined,
  signal: AbortSignal,
): Promise<Resolution> {
  const refusals = names.flatMap((name) => certainMeanings(name).flatMap((resource) => whyNever(resource) ?? []));
  if (refusals.length > 0) throw new InputError(...refusals);
  const unsure = names.filter((name) => !certainKind(name));
  if (unsure.length > 0 && !sweeps) {
    throw new InputError(
      `only a cluster knows the plural and the scope of ${unsure.join(', ')}; name one with --context or --cluster`,
    );
  }

  const asked = unsure.length > 0 ? (sweeps ?? []).filter(({ target }) => !target.skip) : [];
  const answers = await eachCluster(asked, async (sweep) => {
    const { name } = sweep.target.identity;
    const { meanings, warnings, errors } = await withConnection(sweep, signal, ({ reader }) =>
      resolveAll(reader, unsure),
    ).catch((error: unknown): Resolution => ({ meanings: () => [], warnings: [], errors: [error] }));
    return {
      meanings,
      warnings: warnings.map((warning) => ledBy(name, warning)),
      errors: errors.map((error) => Failure.within(name, error)),
    };
  });
  return {
    meanings: (name) => [...certainMeanings(name), ...answers.flatMap(({ meanings }) => meanings(name))],
    warnings: answers.flatMap(({ warnings }) => warnings),
    errors: answers.flatMap(({ errors }) => errors),
  };
}

async function resolveAll(reader: ClusterReader, names: readonly string[]): Promise<Resolution> {
  const { groups, absent, errors } = await groupByKind(reader, names, (name) => name);
  return {
    meanings: (name) => groups.filter(({ own }) => own.includes(name)).map(({ resource }) => resource),
    warnings: absent.map((name) => absenceOf(name, reader)),
    errors,
  };
}
