import { SECOND } from '../base/duration.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { ClusterReader, ListOptions } from '../kube/reader.ts';
import { inServedVersion } from '../kube/reads.ts';
import { Fact } from './facts.ts';
import { naming } from './unread.ts';

/** How long a change can go unseen. A list of more than a page or two takes too long for the first. */
const MAX_AGE_MS = { short: 2 * SECOND, long: 10 * SECOND };
const MOST_IN_A_SMALL_LIST = 1000;

/** What is held of a list, with the place from which a watch can go on. */
export class Followed {
  /** Of all that were listed, whether held or not. */
  count = 0;
  resourceVersion: string | undefined;

  get isLarge(): boolean {
    return this.count > MOST_IN_A_SMALL_LIST;
  }
}

/** How to hold a list. */
export interface Follower<L extends Followed> {
  create: () => L;
  /** `first` is for the objects of the sweep's first list, and `changed` for those of any later list or watch. */
  take: (into: L, resource: Resource, raw: unknown, event: 'first' | 'changed' | 'deleted') => void;
  /** It is trusted for as long as a large list, whatever its size. */
  isLeisurely?: boolean | undefined;
}

/** A list as a fact. To be fresh again a small one is read anew, and a large one catches up by a watch if it can. */
export function follow<L extends Followed>(
  reader: ClusterReader,
  resource: Resource,
  options: Pick<ListOptions, 'namespace' | 'form' | 'labelSelector'>,
  { create, take, isLeisurely }: Follower<L>,
): Fact<L> {
  const list = async (served: Resource, event: 'first' | 'changed'): Promise<L> => {
    const held = create();
    const onPage = (version: string | undefined): void => void (held.resourceVersion ??= version);
    await reader.list(served, { ...options, mayResume: true, onPage }, (raw) => {
      held.count += 1;
      take(held, served, raw, event);
    });
    return held;
  };
  const catchUp = async (served: Resource, held: L): Promise<boolean> => {
    const { resourceVersion } = held;
    const onChange = (raw: unknown, isDeleted: boolean): void =>
      take(held, served, raw, isDeleted ? 'deleted' : 'changed');
    held.resourceVersion =
      resourceVersion && (await reader.changesSince(served, options, { resourceVersion, onChange }));
    return Boolean(held.resourceVersion);
  };
  const read = async (served: Resource, last: L | undefined): Promise<L> =>
    last?.isLarge && (await catchUp(served, last)) ? last : list(served, last ? 'changed' : 'first');

  return new Fact(
    ({ isLarge }: L) => (isLarge || isLeisurely ? MAX_AGE_MS.long : MAX_AGE_MS.short),
    (_, last: L | undefined) =>
      inServedVersion(reader, resource, (served) => read(served, last)).catch(
        naming('list', resource, options.namespace),
      ),
  );
}
