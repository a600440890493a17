import { unique } from '../base/collections.ts';
import { eachCluster } from '../base/each-cluster.ts';
import { Failure, InputError, problemOf } from '../base/errors.ts';
import { ledBy } from '../base/problem.ts';
import type { Problem } from '../base/problem.ts';
import { CORE_KINDS, depthForNamedKind, servedKinds, VALUABLE_KINDS } from '../cluster/checked-kinds.ts';
import { fewNamespaces } from '../cluster/namespaces.ts';
import { COMMON_OWNERS, ownerKindsAbove } from '../cluster/rights.ts';
import type { FurtherKinds } from '../cluster/rights.ts';
import { COLLECTOR_NAMES } from '../collectors/index.ts';
import type { CollectorName } from '../collectors/index.ts';
import { whyNever } from '../collectors/never.ts';
import type { Settings } from '../config/schema.ts';
import { certainKind } from '../kube/objects/kinds.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { absenceOf, groupByKind } from '../plan/named-kinds.ts';
import { withConnection } from '../sweep/target.ts';
import type { ClusterSweep } from '../sweep/target.ts';
import { possibleKinds } from './possible.ts';
import type { PossibleKind } from './possible.ts';

/** The kinds that a role must name, for `rbac` and `doctor`. */
export interface ClusterKinds extends FurtherKinds {
  /** What a name in the policy means. In several clusters, one name can mean several kinds. */
  meanings: (name: string) => Resource[];
}

export interface KindsFound {
  kinds: ClusterKinds;
  warnings: Problem[];
  errors: unknown[];
}

/** What can be said without asking a cluster. */
export const ANY_CLUSTER: ClusterKinds = {
  meanings: (name) => [certainKind(name) ?? []].flat(),
  served: VALUABLE_KINDS,
  owners: COMMON_OWNERS,
};

const NO_KINDS: ClusterKinds = { meanings: () => [], served: [], owners: [] };
const COMMON_ONLY = 'so the role may get only the common kinds of owner';

/** The kinds that a sweep of this cluster would read, as it would resolve them. */
export async function kindsIn(
  reader: ClusterReader,
  possible: readonly Settings[],
  collectors: readonly CollectorName[],
): Promise<KindsFound> {
  const named = possibleKinds(possible, collectors);
  const { groups, absent, errors } = await groupByKind(reader, named, ({ name }) => name);
  const meanings = (name: string): Resource[] =>
    groups.filter(({ own }) => own.some((each) => each.name === name)).map(({ resource }) => resource);

  const discoveries = groups.flatMap(({ resource, own }) =>
    own.flatMap(({ unchecked }) => unchecked.map((each) => servedKinds(reader, depthForNamedKind(resource), each))),
  );
  // An add-on whose API is down is still installed.
  const valuable = servedKinds(reader, 'valuable', []).catch(() => VALUABLE_KINDS);
  const served = await Promise.all(
    [valuable, ...discoveries].map((kinds) => kinds.catch((error: unknown) => void errors.push(error))),
  );

  const places = unique(possible.flatMap(({ namespaces }) => fewNamespaces(namespaces) ?? [undefined]));
  const along = groups.length > 0 ? (served[0] ?? []) : [];
  const owned = [...CORE_KINDS, ...along, ...groups.map(({ resource }) => resource)];
  const above = await ownerKindsAbove(reader, owned, places.includes(undefined) ? [undefined] : places);
  return {
    kinds: { meanings, served: unique(served.flatMap((kinds) => kinds ?? [])), owners: above.owners },
    warnings: [...absent.map((name) => absenceOf(name, reader)), ...above.errors.slice(0, 1).map(ownersUnseen)],
    errors,
  };
}

/** What any cluster needs, and what these ones need beyond that. With no cluster to ask, it refuses to guess. */
export async function kindsFor(
  possible: readonly Settings[],
  sweeps: readonly ClusterSweep[] | undefined,
  signal: AbortSignal,
): Promise<KindsFound> {
  const named = possibleKinds(possible, COLLECTOR_NAMES);
  const refusals = named.flatMap(({ name }) => ANY_CLUSTER.meanings(name).flatMap((kind) => whyNever(kind) ?? []));
  if (refusals.length > 0) throw new InputError(...unique(refusals));
  const questions = questionsFor(named);
  if (questions.length > 0 && !sweeps)
    throw new InputError(`only a cluster knows ${questions.join(', and ')}; name one with --context or --cluster`);

  const asked = (sweeps ?? []).filter(({ target }) => !target.skip);
  const answers = await eachCluster(asked, async (sweep) => {
    const { name } = sweep.target.identity;
    const { kinds, warnings, errors } = await withConnection(sweep, signal, ({ reader }) =>
      kindsIn(reader, possible, COLLECTOR_NAMES),
    ).catch((error: unknown): KindsFound => {
      const isNeeded = questions.length > 0;
      return { kinds: NO_KINDS, warnings: isNeeded ? [] : [ownersUnseen(error)], errors: isNeeded ? [error] : [] };
    });
    return {
      kinds,
      warnings: warnings.map((warning) => ledBy(name, warning)),
      errors: errors.map((error) => Failure.within(name, error)),
    };
  });
  const all = [ANY_CLUSTER, ...answers.map(({ kinds }) => kinds)];
  return {
    kinds: {
      meanings: (name) => all.flatMap(({ meanings }) => meanings(name)),
      served: all.flatMap(({ served }) => served),
      owners: all.flatMap(({ owners }) => owners),
    },
    warnings: answers.flatMap(({ warnings }) => warnings),
    errors: answers.flatMap(({ errors }) => errors),
  };
}

/** Whether the rights for these settings turn on what a cluster serves. */
export function needsCluster(possible: readonly Settings[]): boolean {
  return questionsFor(possibleKinds(possible, COLLECTOR_NAMES)).length > 0;
}

function questionsFor(named: readonly PossibleKind[]): string[] {
  const unsure = named.filter(({ name }) => !certainKind(name));
  const holding = named.filter(
    ({ name, unchecked }) =>
      ANY_CLUSTER.meanings(name).some((kind) => depthForNamedKind(kind) === 'all') &&
      unchecked.some((each) => !each.includes('*')),
  );
  const namesOf = (kinds: readonly PossibleKind[]): string => unique(kinds.map(({ name }) => name)).join(', ');
  return [
    ...(unsure.length > 0 ? [`the plural and the scope of ${namesOf(unsure)}`] : []),
    ...(holding.length > 0 ? [`which kinds could go along with ${namesOf(holding)}`] : []),
  ];
}

function ownersUnseen(error: unknown): Problem {
  return {
    message: `${problemOf(error).message}, ${COMMON_ONLY}`,
    hint: 'Run this again as someone who may list pods and their owners.',
  };
}
