import { groupBy, unique } from '../base/collections.ts';
import type { Duration } from '../base/duration.ts';
import { Failure, InputError } from '../base/errors.ts';
import { isLiteral } from '../base/match.ts';
import { whyKindIsNotRestored } from '../cluster/restorable.ts';
import { clusterId } from '../contract/cluster.ts';
import { hasRun } from '../store/contents.ts';
import { readHistory } from '../store/history.ts';
import type { Removal } from '../store/removal.ts';
import type { Store } from '../store/store.ts';
import { ArchivedKind } from './archived-kind.ts';
import type { Shell } from './shell.ts';

// From the arguments of `restore` to the removals that they mean.

export interface ChoiceFlags {
  run?: string;
  namespace?: string;
  since: Duration;
}

interface Wanted extends ChoiceFlags {
  kind: ArchivedKind | undefined;
}

export function wantedBy(typed: string | undefined, { run, namespace, since }: ChoiceFlags): Wanted {
  const kind = typed === undefined ? undefined : new ArchivedKind(typed);
  if (!run && (!kind || !isLiteral(kind.name)))
    throw new InputError('name one object as KIND/NAME, or a whole run with --run ID');
  const whyNot = kind?.known && whyKindIsNotRestored(kind.known);
  if (whyNot)
    throw new InputError(
      `a ${kind.known?.kind} is never restored, since ${whyNot}. \`kubesweep history ${typed} -o yaml\` prints what was saved`,
    );
  if (!run && kind?.known?.isNamespaced && !namespace) throw new InputError('give its namespace with -n');
  return { kind, run, namespace, since };
}

/** By cluster id: all of a run's deletions, or the newest of one object. Throws where these clusters have none. */
export async function findRemovals(
  shell: Shell,
  store: Store,
  wanted: Wanted,
  clusters: readonly string[],
): Promise<Map<string, Removal[]>> {
  const { kind, run, namespace, since } = wanted;
  const { removals: all, errors } = await readHistory(store, {
    since: run ? 0 : Date.now() - since.ms,
    runId: run,
    cluster: run ? undefined : clusters[0],
    kind: kind?.matches,
    name: kind?.name,
    namespaces: namespace ? [namespace] : undefined,
    withManifests: true,
  });
  // A part of the run that cannot be read stays deleted.
  shell.tell(run ? 'error' : 'warning', errors);
  const deletions = all.filter(({ action }) => action !== 'removeCondition');
  // A name alone could be that of a cluster in another account.
  const own = deletions.filter(({ cluster }) => clusters.includes(clusterId(cluster)));
  const elsewhere = unique(deletions.map(({ cluster }) => clusterId(cluster))).filter((id) => !clusters.includes(id));
  const hint = `Choose the cluster with --cluster or --context: it was archived from ${elsewhere.join(', ')}`;

  if (run && own.length === 0 && !(await hasRun(store, run)))
    throw new Failure(`${store.location} has no run ${run}`, { hint: '`kubesweep runs` lists the runs that it has.' });
  if (own.length === 0) {
    const listed = '`kubesweep history` lists what it has. What went along with a Namespace comes back with that.';
    throw new Failure(`${describe(wanted)} from ${clusters.join(', ')}`, {
      hint: elsewhere.length > 0 ? hint : listed,
    });
  }
  if (run && elsewhere.length > 0) shell.tell('warning', [{ message: 'the run deleted in other clusters too', hint }]);
  if (!run && !namespace && own[0]?.namespace) throw new InputError('give its namespace with -n');
  return groupBy(run ? own : own.slice(0, 1), ({ cluster }) => clusterId(cluster));
}

function describe({ kind, run, namespace, since }: Wanted): string {
  const what = kind?.known?.kind ?? kind?.typed ?? 'object';
  if (run) return `run ${run} deleted no ${what}${namespace ? ` in ${namespace}` : ''}`;
  return `the archive of the last ${since.toString()} has no ${what} ${[namespace, kind?.name].filter(Boolean).join('/')}`;
}
