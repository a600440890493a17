import { matchesAny } from '../base/match.ts';
import { isCollectorName } from '../collectors/index.ts';
import { namespaceOf } from '../contract/grouping.ts';
import type { Action } from '../contract/report.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { findByName } from '../kube/reads.ts';
import { kindsOf } from '../plan/named-kinds.ts';
import type { ClusterSweep } from './target.ts';

type Coverage = Pick<ClusterSweep, 'settings' | 'collectors' | 'namespaces'>;

/** What was shown to a person and is no candidate any more still needs an outcome. Failures are added to `errors`. */
export function accountFor(
  lapsed: readonly Action[],
  reader: ClusterReader,
  errors: unknown[],
  sweep: Coverage,
): Promise<Action[]> {
  const outcomeOf = async (action: Action): Promise<Action> => {
    const unjudged: Action = { ...action, outcome: 'deferred', detail: 'it could not be judged again' };
    if (!isCollectorName(action.policy) || errors.length > 0) return unjudged;
    if (!covers(sweep, action)) return { ...unjudged, detail: 'this run was narrowed, and left it out' };
    const all = await kindsOf(action.policy, sweep.settings, reader);
    // Two groups can each have a kind of this name.
    const kinds = all.filter(({ kind }) => kind === action.kind);
    if (kinds.length === 0) return unjudged;
    try {
      const found = await Promise.all(kinds.map((resource) => findByName(reader, resource, action, 'metadata')));
      return found.some(Boolean)
        ? { ...action, outcome: 'changed', detail: 'it is no longer a candidate' }
        : { ...action, outcome: 'gone' };
    } catch (error) {
      errors.push(error);
      return unjudged;
    }
  };
  return Promise.all(lapsed.map(outcomeOf));
}

function covers({ collectors, namespaces }: Coverage, action: Action): boolean {
  const namespace = namespaceOf(action);
  const isInScope = !namespaces || (namespace !== undefined && matchesAny(namespaces, namespace));
  return isInScope && collectors.some((name) => name === action.policy);
}
