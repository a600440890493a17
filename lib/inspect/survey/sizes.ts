import * as z from 'zod';
import { compareText } from '../../base/collections.ts';
import { Failure, problemOf } from '../../base/errors.ts';
import { listFew } from '../../base/few.ts';
import type { Problem } from '../../base/problem.ts';
import { COLLECTOR_NAMES, COLLECTORS, isEnabled } from '../../collectors/index.ts';
import type { CollectorName } from '../../collectors/index.ts';
import { whyNever } from '../../collectors/never.ts';
import type { Settings } from '../../config/schema.ts';
import type { KindCount } from '../../contract/survey.ts';
import { schemaOf } from '../../kube/objects/api.ts';
import type { k8s } from '../../kube/objects/api.ts';
import { EVENTS, fullName, isAnyOf, isKind, NODES } from '../../kube/objects/resources.ts';
import type { Resource } from '../../kube/objects/resources.ts';
import type { ClusterReader } from '../../kube/reader.ts';
import { isForbidden } from '../../kube/reads.ts';
import { pathOf } from '../../kube/wire.ts';
import { kindsOf } from '../../plan/named-kinds.ts';
import type { Connection } from '../../sweep/target.ts';
import type { StorageMetrics } from './metrics.ts';

/** With fewer objects than this, a kind is not worth a rule. */
const LARGE = 100;

const firstPageSchema = schemaOf<k8s.KubernetesListObject<k8s.KubernetesObject>>().object({
  metadata: z.object({ continue: z.string().nullish(), remainingItemCount: z.number().nullish() }),
  items: z.array(z.unknown()).nullable(),
});

/** How many objects each kind has. The metrics lag, so they stand in only for a kind that may not be listed. */
export async function countKinds(
  connection: Connection,
  settings: Settings,
  metrics: StorageMetrics | undefined,
  warn: (problem: Problem) => void,
): Promise<KindCount[]> {
  const { reader } = connection;
  const { kinds, unanswered } = await reader.kinds();
  for (const { error } of unanswered) warn(problemOf(Failure.within('some kinds are not counted', error)));
  const covered = await Promise.all(
    COLLECTOR_NAMES.map(async (name) => (isEnabled(settings, name) ? kindsOf(name, settings, reader) : [])),
  );

  const forbidden: string[] = [];
  const countOne = async (kind: Resource): Promise<KindCount> => {
    const resource = fullName(kind);
    const count = await countOf(connection, kind).catch((error: unknown) => {
      if (isForbidden(error)) forbidden.push(resource);
      else warn(problemOf(error));
      return metrics?.counts.get(resource) ?? 0;
    });
    // No collector deletes a node.
    const collectors = COLLECTOR_NAMES.filter((_, at) => !isKind(kind, NODES) && isAnyOf(covered[at] ?? [], kind));
    const beyond = count >= LARGE ? await countBeyond(reader, kind, count, collectors).catch(() => 0) : 0;
    // Kubernetes expires Events by itself.
    const needsRule = beyond >= LARGE && !whyNever(kind) && resource !== 'events';
    return { resource, count, collectors, needsRule: needsRule || undefined };
  };
  // The core group serves the same Events.
  const counts = await Promise.all(kinds.filter((kind) => !isKind(kind, EVENTS)).map(countOne));

  if (forbidden.length > 0) {
    const result = metrics ? "their counts are the server's own, which lag" : 'they are not counted';
    warn({ message: `may not list ${listFew(forbidden.toSorted())}, so ${result}` });
  }
  return counts
    .filter(({ count }) => count > 0)
    .toSorted((a, b) => b.count - a.count || compareText(a.resource, b.resource));
}

/** How many of a kind's objects none of its collectors is for. */
async function countBeyond(
  reader: ClusterReader,
  kind: Resource,
  count: number,
  collectors: readonly CollectorName[],
): Promise<number> {
  const selectors = collectors.map((name) => COLLECTORS[name].labelSelector);
  if (selectors.includes(undefined)) return 0;
  let beyond = count;
  for (const labelSelector of selectors)
    await reader.list(kind, { labelSelector, form: 'stub', mayResume: true }, () => void (beyond -= 1));
  return beyond;
}

/** A page of one object says how many follow, unless an add-on serves the kind itself. */
async function countOf({ client, reader }: Connection, kind: Resource): Promise<number> {
  const { body } = await client
    .request({ path: `${pathOf(kind)}?limit=1`, form: 'metadata', isList: true, expect: firstPageSchema })
    .catch((error: unknown) => Promise.reject(Failure.within(`cannot count ${fullName(kind)}`, error)));
  const { continue: next, remainingItemCount } = body.metadata;
  if (!next || remainingItemCount) return (body.items?.length ?? 0) + (remainingItemCount ?? 0);
  let count = 0;
  await reader.list(kind, { form: 'stub', mayResume: true }, () => void (count += 1));
  return count;
}
