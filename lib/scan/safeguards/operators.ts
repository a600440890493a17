import { getOrAdd } from '../../base/collections.ts';
import { Failure, messageOf } from '../../base/errors.ts';
import type { Content, Contents } from '../../collectors/contents.ts';
import { LONGEST_CHAIN, objectSchema } from '../../kube/objects/meta.ts';
import type { OwnerReference } from '../../kube/objects/meta.ts';
import { parseOrFail } from '../../kube/objects/parse.ts';
import { CLAIMS, groupOf, isKind } from '../../kube/objects/resources.ts';
import type { ClusterReader } from '../../kube/reader.ts';
import { getOrFind } from '../../kube/reads.ts';

/** Whether an API group is an add-on's. */
export function isCustomGroup(group: string): boolean {
  return group.includes('.') && !/^[^.]+\.(authorization\.)?k8s\.io$/.test(group);
}

/**
 * One operator's object can own another's, which owns a claim or a marked pod. Those in between can be of any kind, so they
 * are found from below, and read only where something of value hangs from them.
 */
export class OperatorChains {
  readonly #reader: ClusterReader;
  readonly #ownersByUid = new Map<string, Promise<readonly OwnerReference[]>>();
  readonly #links = new Map<Contents, { owner: OwnerReference; namespace: string | undefined }[]>();

  constructor(reader: ClusterReader) {
    this.#reader = reader;
  }

  /** The uids of the custom objects through which `uid` owns a claim or something marked. Throws where that is not known. */
  async beneath(
    { uid, namespace }: { uid: string; namespace: string | undefined },
    contents: Contents,
  ): Promise<string[]> {
    const links = getOrAdd(this.#links, contents, () =>
      contents.all
        .filter(
          (content) => content.customOwners.length > 0 && [content, ...contents.alongWith(content)].some(isOfValue),
        )
        .flatMap((content) => content.customOwners.map((owner) => ({ owner, namespace: content.namespace }))),
    );
    const near = links.filter((link) => namespace === undefined || link.namespace === namespace);
    const leads = await Promise.all(near.map((link) => this.#leadsTo(uid, link.owner, link.namespace, LONGEST_CHAIN)));
    return near.filter((_, at) => leads[at]).map(({ owner }) => owner.uid);
  }

  async #leadsTo(uid: string, owner: OwnerReference, namespace: string | undefined, steps: number): Promise<boolean> {
    if (owner.uid === uid) return true;
    if (steps === 0 || !isCustomGroup(groupOf(owner.apiVersion))) return false;
    const above = await getOrAdd(this.#ownersByUid, owner.uid, () => this.#readOwners(owner, namespace));
    return (await Promise.all(above.map((each) => this.#leadsTo(uid, each, namespace, steps - 1)))).includes(true);
  }

  async #readOwners(
    { apiVersion, kind, name, uid }: OwnerReference,
    namespace: string | undefined,
  ): Promise<readonly OwnerReference[]> {
    const named = `${kind.toLowerCase()}.${groupOf(apiVersion)}`;
    try {
      const resource = await this.#reader.resolve(named);
      if (!resource && this.#reader.isDump) throw new Failure('the dump has none of that kind');
      const raw =
        resource &&
        (await getOrFind(this.#reader, resource, { namespace: resource.isNamespaced ? namespace : undefined, name }));
      const metadata = resource && raw ? parseOrFail(resource, objectSchema, raw).metadata : undefined;
      return metadata?.uid === uid ? metadata.ownerReferences : [];
    } catch (cause) {
      throw new Failure(
        `${kind} ${name} owns a claim or a marked object, and may belong to one of them: ${messageOf(cause)}`,
        {
          cause,
          hint: `Let kubesweep get ${named}, or add that kind to the dump. \`kubesweep rbac\` cannot foresee which kinds an operator uses.`,
        },
      );
    }
  }
}

function isOfValue({ resource, mark }: Content): boolean {
  return mark !== undefined || isKind(resource, CLAIMS);
}
