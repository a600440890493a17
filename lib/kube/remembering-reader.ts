import { getOrAdd } from '../base/collections.ts';
import { readerOver } from './reader-over.ts';
import type { ClusterReader } from './reader.ts';

/** Asks the cluster each question once, so that several judgements rest on the same moment. It holds all that it read. */
export function remembering(reader: ClusterReader): ClusterReader {
  // As JSON, which takes a third of the room.
  const lists = new Map<string, Promise<string[]>>();
  const objects = new Map<string, Promise<unknown>>();
  return readerOver(reader, {
    async list(resource, options, pick) {
      const read = (): Promise<string[]> =>
        reader.list(resource, { ...options, onPage: undefined }, (raw) => JSON.stringify(raw));
      const items = await getOrAdd(lists, JSON.stringify([resource, options]), read);
      return items.map((json) => pick(JSON.parse(json))).filter((value) => value !== undefined);
    },
    get: (resource, { namespace, name }, form) =>
      getOrAdd(objects, JSON.stringify([resource, namespace, name, form]), () =>
        reader.get(resource, { namespace, name }, form),
      ),
  });
}
