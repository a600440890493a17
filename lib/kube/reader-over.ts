import type { ClusterReader } from './reader.ts';

/** A reader that answers some questions in its own way, and passes on the rest. Its reads cannot be cut off apart. */
export function readerOver(reader: ClusterReader, own: Partial<Pick<ClusterReader, 'list' | 'get'>>): ClusterReader {
  const over: ClusterReader = {
    now: reader.now,
    version: reader.version,
    isDump: reader.isDump,
    resolve: (name) => reader.resolve(name),
    kinds: () => reader.kinds(),
    changesSince: (...request) => reader.changesSince(...request),
    list: (...request) => reader.list(...request),
    get: (...request) => reader.get(...request),
    isNotInstalled: (...request) => reader.isNotInstalled(...request),
    until: () => over,
    ...own,
  };
  return over;
}
