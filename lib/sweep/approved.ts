import { COLLECTORS, isCollectorName } from '../collectors/index.ts';
import type { Action } from '../contract/report.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { findByName } from '../kube/reads.ts';

/** What was shown to a person and is no candidate any more still needs an outcome. Failures are added to `errors`. */
export function accountFor(lapsed: readonly Action[], reader: ClusterReader, errors: unknown[]): Promise<Action[]> {
  const outcomeOf = async (action: Action): Promise<Action> => {
    const unjudged: Action = { ...action, outcome: 'deferred', detail: 'it could not be judged again' };
    const kinds = isCollectorName(action.policy) ? COLLECTORS[action.policy].kinds : [];
    const resource = kinds.find(({ kind }) => kind === action.kind);
    if (!resource || errors.length > 0) return unjudged;
    try {
      return (await findByName(reader, resource, action, 'metadata'))
        ? { ...action, outcome: 'changed', detail: 'it is no longer a candidate' }
        : { ...action, outcome: 'gone' };
    } catch (error) {
      errors.push(error);
      return unjudged;
    }
  };
  return Promise.all(lapsed.map(outcomeOf));
}
