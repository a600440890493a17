import { getOrAdd } from '../../base/collections.ts';
import { Failure, messageOf } from '../../base/errors.ts';
import { ownersIn } from '../../collectors/contents.ts';
import type { Content, Contents } from '../../collectors/contents.ts';
import type { JudgedObject } from '../../collectors/scan.ts';
import { LONGEST_CHAIN, objectSchema } from '../../kube/objects/meta.ts';
import type { OwnerReference } from '../../kube/objects/meta.ts';
import { parseOrFail } from '../../kube/objects/parse.ts';
import { CLAIMS, groupOf, isKind } from '../../kube/objects/resources.ts';
import { NotInDump } from '../../kube/reader.ts';
import type { ClusterReader } from '../../kube/reader.ts';
import { getOrFind } from '../../kube/reads.ts';
import type { OwnedNamespace } from './owned-namespaces.ts';

/** A custom object, as one of its dependents names it. */
interface Link {
  owner: OwnerReference;
  namespace: string | undefined;
}

/** The custom objects above all that is of value in one place. */
interface Trace {
  /** Their uids, by that of each of their owners. */
  byOwner: Map<string, string[]>;
  /** Those that could not be read. */
  gaps: Failure[];
}

/**
 * A candidate can own an operator's object, which owns a claim, a marked pod or a Namespace. Those in between can be of any
 * kind, so they are found from below, and read only where something of value hangs from them.
 */
export class OperatorChains {
  readonly #reader: ClusterReader;
  readonly #ownersByUid = new Map<string, Promise<readonly OwnerReference[]>>();
  readonly #traces = new WeakMap<Contents, Map<string | undefined, Promise<Trace>>>();

  constructor(reader: ClusterReader) {
    this.#reader = reader;
  }

  /** The uids of the custom objects through which an object owns something of value. */
  async beneath(
    object: JudgedObject,
    contents: Contents,
    owned: readonly OwnedNamespace[],
  ): Promise<{ between: string[]; gaps: readonly Failure[] }> {
    const { resource, namespace, name } = object;
    const traces = getOrAdd(this.#traces, contents, () => new Map<string | undefined, Promise<Trace>>());
    const { byOwner, gaps } = await getOrAdd(traces, namespace, () => this.#trace(contents, namespace, owned));
    const going = new Set([object.uid]);
    for (const uid of going) {
      const below = [
        ...contents.alongWith({ resource, name, uid }),
        ...owned.filter(({ owners }) => owners.includes(uid)),
      ];
      for (const each of [...below.map((one) => one.uid), ...(byOwner.get(uid) ?? [])]) going.add(each);
    }
    return { between: [...going].flatMap((uid) => byOwner.get(uid) ?? []), gaps };
  }

  async #trace(contents: Contents, place: string | undefined, owned: readonly OwnedNamespace[]): Promise<Trace> {
    const trace: Trace = { byOwner: new Map(), gaps: [] };
    const near = contents.in(place).filter(({ customOwners }) => customOwners.length > 0);
    const isAboveValue = (content: Content): boolean =>
      [content, ...contents.alongWith(content)].some((each) => isOfValue(each) || trace.byOwner.has(each.uid));
    const seen = new Set<string>();
    const climb = async ({ owner, namespace }: Link): Promise<Link[]> => {
      if (seen.has(owner.uid)) return [];
      seen.add(owner.uid);
      try {
        const above = await getOrAdd(this.#ownersByUid, owner.uid, () => this.#readOwners(owner, namespace));
        for (const { uid } of above) getOrAdd(trace.byOwner, uid, () => []).push(owner.uid);
        return linksOf({ ...ownersIn(above), namespace });
      } catch (error) {
        trace.gaps.push(gapAt(owner, error));
        return [];
      }
    };

    let links = owned.flatMap(linksOf);
    for (let level = 0; level < LONGEST_CHAIN; level += 1) {
      links = (await Promise.all([...links, ...near.filter(isAboveValue).flatMap(linksOf)].map(climb))).flat();
    }
    return trace;
  }

  async #readOwners(owner: OwnerReference, namespace: string | undefined): Promise<readonly OwnerReference[]> {
    const resource = await this.#reader.resolve(kindNameOf(owner));
    if (!resource && this.#reader.isDump) throw new NotInDump('the dump has none of that kind');
    if (!resource) return [];
    const address = { namespace: resource.isNamespaced ? namespace : undefined, name: owner.name };
    const raw = await getOrFind(this.#reader, resource, address);
    const metadata = raw ? parseOrFail(resource, objectSchema, raw).metadata : undefined;
    return metadata?.uid === owner.uid ? metadata.ownerReferences : [];
  }
}

function linksOf({ customOwners, namespace }: Pick<Content, 'customOwners' | 'namespace'>): Link[] {
  return customOwners.map((owner) => ({ owner, namespace }));
}

function isOfValue({ resource, mark }: Content): boolean {
  return mark !== undefined || isKind(resource, CLAIMS);
}

function kindNameOf({ apiVersion, kind }: OwnerReference): string {
  return `${kind.toLowerCase()}.${groupOf(apiVersion)}`;
}

function gapAt(owner: OwnerReference, cause: unknown): Failure {
  return new Failure(
    `${owner.kind} ${owner.name} owns a claim, a Namespace or a marked object, and may belong to a candidate: ${messageOf(cause)}`,
    {
      cause,
      hint: `Let kubesweep get ${kindNameOf(owner)}, or add that kind to the dump. \`kubesweep rbac\` cannot foresee which kinds an operator uses.`,
    },
  );
}
