import { Cached } from '../../base/cached.ts';
import { SECOND } from '../../base/duration.ts';
import { ownersIn } from '../../collectors/contents.ts';
import type { Content } from '../../collectors/contents.ts';
import { objectSchema } from '../../kube/objects/meta.ts';
import { parseOrFail } from '../../kube/objects/parse.ts';
import { fullName, NAMESPACES } from '../../kube/objects/resources.ts';
import type { ClusterReader } from '../../kube/reader.ts';

// An object that is in no namespace can own a Namespace, as an operator's tenant or preview does. All in it then goes along.

/** How long a new owner reference can go unseen. */
const MAX_AGE_MS = 10 * SECOND;

export type OwnedNamespace = Pick<Content, 'name' | 'uid' | 'owners' | 'customOwners'>;

export async function readOwnedNamespaces(reader: ClusterReader): Promise<Cached<readonly OwnedNamespace[]>> {
  const read = async (): Promise<OwnedNamespace[]> => {
    if (!(await reader.resolve(fullName(NAMESPACES)))) return [];
    return reader.list(NAMESPACES, { form: 'brief' }, (raw) => {
      const { name, uid, ownerReferences } = parseOrFail(NAMESPACES, objectSchema, raw).metadata;
      return ownerReferences.length > 0 ? { name, uid, ...ownersIn(ownerReferences) } : undefined;
    });
  };
  return new Cached(MAX_AGE_MS, read, await read(), performance.now());
}

/** Those that an object owns: itself, through the custom objects `between`, or through another of them. */
export function namespacesOf(
  { uid }: { uid: string },
  between: readonly string[],
  all: readonly OwnedNamespace[],
): OwnedNamespace[] {
  const going = new Set([uid, ...between]);
  for (const owner of going) for (const each of all) if (each.owners.includes(owner)) going.add(each.uid);
  return all.filter((each) => each.uid !== uid && going.has(each.uid));
}
