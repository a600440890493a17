import * as z from 'zod';
import { getOrAdd, unique } from '../base/collections.ts';
import { SECOND } from '../base/duration.ts';
import { schemaOf } from '../kube/objects/api.ts';
import type { k8s } from '../kube/objects/api.ts';
import { optional, part } from '../kube/objects/fields.ts';
import { certainKind, isAddOnGroup } from '../kube/objects/kinds.ts';
import { identityOf, kindOf, stubSchema } from '../kube/objects/meta.ts';
import type { OwnerReference } from '../kube/objects/meta.ts';
import { parseOrFail } from '../kube/objects/parse.ts';
import { fullName, isAnyOf, isKind, KNATIVE_KINDS, STATEFUL_SETS } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import { NotInDump } from '../kube/reader.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { getOrFind, inServedVersion } from '../kube/reads.ts';
import type { Form } from '../kube/wire.ts';
import type { DumpGaps } from './dump-gaps.ts';
import { anyAge, Fact } from './facts.ts';
import type { Facts } from './facts.ts';
import { hasFinished } from './finished.ts';
import { clusterObject } from './object.ts';
import type { ClusterObject } from './object.ts';
import { Forbidden, naming } from './unread.ts';

/** How long a change to an owner, such as a new keep mark, can go unseen. */
const MAX_AGE_MS = 10 * SECOND;
/** Up to this many owners of one kind are got one by one. */
const MOST_GETS = 20;
/** Getting one owner costs about as much as listing this many. */
const OWNERS_PER_GET = 25;
/** A kind with more objects is not listed again and again while an apply lasts. Each owner is got before its write. */
const MOST_LISTED_AGAIN = 5000;
/** A backlog can have as many owners as objects. Past this many all are forgotten, and read again when they are needed. */
const MOST_REMEMBERED = 30_000;

export interface Owner extends ClusterObject {
  /** For an add-on's object. */
  hasFinished: boolean;
  /** A StatefulSet with `whenScaled: Delete`. */
  deletesClaims: boolean;
}

/** `gone` ends a chain. `notDumped` is of a kind that a dump lacks. */
export type Lookup = Owner | 'gone' | 'notDumped';

const specSchema = schemaOf<k8s.V1StatefulSet>().object({
  spec: part({
    persistentVolumeClaimRetentionPolicy: part({ whenScaled: optional(z.string()) }),
  }),
});

interface WantedOwner {
  namespace: string | undefined;
  name: string;
  uid: string;
}

/** Some owners, by `identityOf`. One that is absent is gone. */
type OwnerSource = Fact<ReadonlyMap<string, Lookup>>;

/** Owners that were asked for at about the same time. `list` is undefined where they are got one by one. */
interface OwnerBatch {
  wanted: WantedOwner[];
  list: Promise<OwnerSource | undefined>;
}

/** The owner graph of a sweep. It reads only the owners that are asked for, of whatever kind, and each once. */
export class Owners {
  readonly #reader: ClusterReader;
  readonly #gaps: DumpGaps;
  readonly #kinds = new Map<string, Promise<Resource | undefined>>();
  readonly #sources = new Map<string, Promise<OwnerSource>>();
  readonly #batches = new Map<string, OwnerBatch>();
  /** How many objects each list had, by the key of its batches. */
  readonly #sizes = new Map<string, number>();

  constructor(reader: ClusterReader, gaps: DumpGaps) {
    this.#reader = reader;
    this.#gaps = gaps;
  }

  /** The owner that an object in `namespace` names. `mayListAll` says that our rights are for the whole cluster. */
  async find(named: OwnerReference, namespace: string | undefined, mayListAll: boolean, facts: Facts): Promise<Lookup> {
    if (!isPossibleName(named.name)) return 'gone';
    const kind = `${named.apiVersion} ${named.kind}`;
    const resource = await getOrAdd(this.#kinds, kind, () => resolveOwnerKind(this.#reader, named));
    if (!resource) return this.#reader.isDump ? this.#notDumped(named) : 'gone';
    if (resource.isNamespaced && namespace === undefined) return 'gone';
    const wanted = { namespace: resource.isNamespaced ? namespace : undefined, name: named.name, uid: named.uid };
    const key = identityOf(wanted);
    if (this.#sources.size > MOST_REMEMBERED) this.#sources.clear();
    // By kind too, or a reference that names the wrong one would make the owner gone for all that name it rightly.
    const source = await getOrAdd(this.#sources, `${kind} ${key}`, () => this.#sourceOf(resource, wanted, mayListAll));
    return (await facts.get(source)).get(key) ?? 'gone';
  }

  #notDumped(named: OwnerReference): Lookup {
    const { kind, group } = kindOf(named);
    const certain = certainKind(`${kind}.${group}`);
    this.#gaps.lacksKind(certain ? fullName(certain) : `${kind.toLowerCase()}.${group}`);
    return 'notDumped';
  }

  async #sourceOf(resource: Resource, wanted: WantedOwner, mayListAll: boolean): Promise<OwnerSource> {
    const key = `${fullName(resource)} ${mayListAll ? '' : wanted.namespace}`;
    const batch = getOrAdd(this.#batches, key, (): OwnerBatch => {
      const list = new Promise((resolve) => setImmediate(resolve)).then(() => {
        this.#batches.delete(key);
        return this.#listIfMany(resource, key, batch.wanted);
      });
      return { wanted: [], list };
    });
    batch.wanted.push(wanted);
    const list = await batch.list;
    if (list && (this.#sizes.get(key) ?? 0) <= MOST_LISTED_AGAIN) return list;
    return new Fact(MAX_AGE_MS, (facts, last) => (list && !last ? facts.get(list) : this.#get(resource, wanted)));
  }

  /** A dump costs no requests, and only a get lets it say that it may merely lack an owner. */
  async #listIfMany(resource: Resource, key: string, wanted: readonly WantedOwner[]): Promise<OwnerSource | undefined> {
    const mostGets = Math.max(MOST_GETS, (this.#sizes.get(key) ?? 0) / OWNERS_PER_GET);
    if (wanted.length <= mostGets || this.#reader.isDump) return undefined;
    const namespaces = unique(wanted.map(({ namespace }) => namespace));
    const namespace = namespaces.length === 1 ? namespaces[0] : undefined;
    const keys = new Set(wanted.map(identityOf));
    const source: OwnerSource = new Fact<ReadonlyMap<string, Lookup>>(MAX_AGE_MS, async () => {
      let size = 0;
      const owners = await inServedVersion(this.#reader, resource, (served) =>
        this.#reader.list(served, { namespace, form: formOf(resource), mayResume: true }, (raw) => {
          size += 1;
          const owner = ownerOf(resource, raw);
          return keys.has(identityOf(owner)) ? owner : undefined;
        }),
      ).catch(naming('list', resource, namespace));
      this.#sizes.set(key, size);
      return new Map(owners.map((owner) => [identityOf(owner), owner]));
    });
    // Of an add-on's kind, we may have only the right to get.
    return anyAge(source).then(
      () => source,
      async (error: unknown) =>
        error instanceof Forbidden || (await this.#isUninstalled(resource, error)) ? undefined : source,
    );
  }

  /** Knative's kinds are read without asking discovery first. */
  async #isUninstalled(resource: Resource, error: unknown): Promise<boolean> {
    return isAnyOf(KNATIVE_KINDS, resource) && this.#reader.isNotInstalled(resource, error);
  }

  async #get(resource: Resource, wanted: WantedOwner): Promise<ReadonlyMap<string, Lookup>> {
    try {
      const raw = await inServedVersion(this.#reader, resource, (served) =>
        getOrFind(this.#reader, served, wanted, formOf(resource)),
      );
      const owner = raw === undefined ? undefined : ownerOf(resource, raw);
      return new Map(owner && [[identityOf(owner), owner]]);
    } catch (error) {
      if (await this.#isUninstalled(resource, error)) return new Map();
      if (!(error instanceof NotInDump)) return naming('get', resource, wanted.namespace)(error);
      this.#gaps.lacksOwner(error);
      return new Map([[identityOf(wanted), 'notDumped']]);
    }
  }
}

/** Undefined for a kind that the cluster does not serve. */
export async function resolveOwnerKind(reader: ClusterReader, named: OwnerReference): Promise<Resource | undefined> {
  if (!/^([a-z0-9.-]+\/)?[a-z0-9-]+$/.test(named.apiVersion) || !/^[\w-]+$/.test(named.kind)) return undefined;
  const kind = kindOf(named);
  const name = `${kind.kind}.${kind.group}`;
  const resource = (reader.isDump ? undefined : certainKind(name)) ?? (await reader.resolve(name));
  // What cannot be deleted is not in etcd, and the garbage collector does not take it for an owner either.
  return resource && isKind(resource, kind) && !resource.isReadOnly ? resource : undefined;
}

/** Anyone can write an owner reference, and the API server refuses to look up a name that nothing can have. */
function isPossibleName(name: string): boolean {
  return !/^\.{0,2}$|[/%]/.test(name);
}

function isRun(resource: Resource): boolean {
  return isAddOnGroup(resource.group) && !isAnyOf(KNATIVE_KINDS, resource);
}

function formOf(resource: Resource): Form {
  return isRun(resource) || isKind(resource, STATEFUL_SETS) ? 'whole' : 'stub';
}

function ownerOf(resource: Resource, raw: unknown): Owner {
  const spec = isKind(resource, STATEFUL_SETS) ? parseOrFail(resource, specSchema, raw).spec : undefined;
  return Object.assign(clusterObject(resource, parseOrFail(resource, stubSchema, raw).metadata), {
    hasFinished: isRun(resource) && hasFinished(raw),
    deletesClaims: spec?.persistentVolumeClaimRetentionPolicy.whenScaled === 'Delete',
  });
}
