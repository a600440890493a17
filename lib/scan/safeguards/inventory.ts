import pLimit from 'p-limit';
import * as z from 'zod';
import { Cached } from '../../base/cached.ts';
import { getOrAdd, groupBy, unique } from '../../base/collections.ts';
import { Combined } from '../../base/combined.ts';
import { SECOND } from '../../base/duration.ts';
import type { Problem } from '../../base/problem.ts';
import { CHECKED_KINDS, Contents, KNATIVE_KINDS, ownersIn } from '../../collectors/contents.ts';
import type { Content } from '../../collectors/contents.ts';
import { KEEP_MARK, keepMarkOn } from '../../collectors/marks.ts';
import { listOf, optional, part } from '../../kube/objects/fields.ts';
import { SERVING } from '../../kube/objects/knative.ts';
import { controllerOf, metaSchema, objectSchema, qualifiedName } from '../../kube/objects/meta.ts';
import { parseOrFail } from '../../kube/objects/parse.ts';
import { CLAIMS, fullName, groupOf, isKind, PODS, SERVICES, WORKLOAD_KINDS } from '../../kube/objects/resources.ts';
import type { Resource } from '../../kube/objects/resources.ts';
import { lastWritten, writtenSchema } from '../../kube/objects/written.ts';
import type { ClusterReader } from '../../kube/reader.ts';
import type { Places } from '../../kube/reads.ts';

/** How long a new mark, pod or claim can go unseen. Reading more than a page or two takes too long for the first. */
const MAX_AGE_MS = { few: 2 * SECOND, many: 10 * SECOND };
const MOST_THAT_ARE_FEW = 1000;
/** With candidates in more namespaces, one list of the cluster is cheaper than one of each. */
const MOST_NAMESPACES = 10;
const LISTS_AT_ONCE = 4;

type Place = Places[number];

/** By `namespace/name` of a claim, the pods that mount it. */
export type Mounts = ReadonlyMap<string, readonly { uid: string; name: string }[]>;

const mounterSchema = z.object({
  metadata: metaSchema.pick({ name: true, namespace: true, uid: true }),
  spec: part({ volumes: listOf(z.object({ persistentVolumeClaim: optional(z.object({ claimName: z.string() })) })) }),
});

/** Reads what deletions would take along: metadata alone, and only where there are candidates. */
export class Inventory {
  /** For a dump that lacks some of the kinds. */
  warning: Problem | undefined;
  readonly #reader: ClusterReader;
  readonly #places: Places;
  readonly #slots = pLimit(LISTS_AT_ONCE);
  readonly #contents = new Map<Place, Promise<Cached<Contents>>>();
  readonly #mounts = new Map<Place, Cached<Mounts>>();
  /** The kinds that are read again however many there are of them. */
  readonly #followed = new Set([PODS, CLAIMS].map(fullName));
  #kinds: Promise<Resource[]> | undefined;

  constructor(reader: ClusterReader, places: Places) {
    this.#reader = reader;
    this.#places = places;
  }

  /** Gives the way to the contents of each of `namespaces`. Undefined stands for the whole cluster. */
  in(namespaces: readonly Place[]): (namespace: Place) => Promise<Cached<Contents>> {
    const isSpread = this.#places[0] === undefined && unique(namespaces).length > MOST_NAMESPACES;
    const isWhole = isSpread || namespaces.includes(undefined) || this.#contents.has(undefined);
    return (namespace) => {
      const place = isWhole ? undefined : namespace;
      return getOrAdd(this.#contents, place, () => this.#open(place));
    };
  }

  /** Told what would go along with a candidate. */
  follow(along: readonly Content[]): void {
    for (const { resource } of along) this.#followed.add(fullName(resource));
  }

  /** It needs whole pods, so ask only where a claim is at stake. */
  async mountsIn(place: Place): Promise<Cached<Mounts>> {
    const mounts = getOrAdd(
      this.#mounts,
      place,
      () => new Cached(MAX_AGE_MS.few, () => this.#readMounts(place), new Map()),
    );
    if (mounts.reads === 0) await mounts.refresh();
    return mounts;
  }

  async #open(place: Place): Promise<Cached<Contents>> {
    const kinds = await (this.#kinds ??= this.#resolveKinds());
    const first = await Promise.all(
      kinds.map(async (kind) => ({ kind, found: await this.#list(kind, place), arrivedAt: performance.now() })),
    );
    const count = first.reduce((sum, { found }) => sum + found.length, 0);
    const maxAgeMs = count > MOST_THAT_ARE_FEW ? MAX_AGE_MS.many : MAX_AGE_MS.few;
    const lists = first.map(({ kind, found, arrivedAt }) => {
      // Ten thousand Jobs, none of which belongs to a candidate, are not worth a second look between deletes.
      const again = async (): Promise<Content[]> =>
        found.length > MOST_THAT_ARE_FEW && !this.#followed.has(fullName(kind)) ? found : this.#list(kind, place);
      return new Cached(maxAgeMs, again, found, arrivedAt);
    });
    return new Combined(lists, (found) => new Contents(found.flat()));
  }

  async #resolveKinds(): Promise<Resource[]> {
    const served = await Promise.all(CHECKED_KINDS.map((kind) => this.#reader.resolve(fullName(kind))));
    const absent = CHECKED_KINDS.filter((_, at) => !served[at]);
    const hasKnative = KNATIVE_KINDS.some((kind) => !absent.includes(kind));
    const missed = absent.filter((kind) => hasKnative || !KNATIVE_KINDS.includes(kind)).map(fullName);
    if (this.#reader.isDump && missed.length > 0) {
      this.warning = {
        message: `the dump has no ${missed.join(', ')}. If the cluster has some, a real run may keep more, for what would go along`,
        hint: `Add another --from with: kubectl get ${missed.join(',')} -A -o json --show-managed-fields`,
      };
    }
    return served.filter((kind) => kind !== undefined);
  }

  #list(resource: Resource, namespace: Place): Promise<Content[]> {
    return this.#slots(() =>
      this.#reader.list(resource, { namespace, form: 'brief' }, (raw) => contentOf(resource, raw)),
    );
  }

  async #readMounts(namespace: Place): Promise<Mounts> {
    if (!(await this.#reader.resolve(fullName(PODS)))) return new Map();
    const mounts = await this.#reader.list(PODS, { namespace }, (raw) => {
      const { metadata, spec } = parseOrFail(PODS, mounterSchema, raw);
      return spec.volumes.flatMap(({ persistentVolumeClaim: claim }) =>
        claim ? { ...metadata, claim: qualifiedName({ namespace: metadata.namespace, name: claim.claimName }) } : [],
      );
    });
    return groupBy(mounts.flat(), ({ claim }) => claim);
  }
}

/** One that cannot be understood may be marked, so it fails the list. */
function contentOf(resource: Resource, raw: unknown): Content {
  const { metadata } = parseOrFail(resource, objectSchema, raw);
  const { namespace, name, uid, annotations, ownerReferences } = metadata;
  const isNoGc = annotations[SERVING.noGc]?.toLowerCase() === 'true';
  const controller = controllerOf(metadata);
  const isTop = !controller || !isWorkload({ group: groupOf(controller.apiVersion), kind: controller.kind });
  const isDeployed = isTop && (isWorkload(resource) || isKind(resource, SERVICES));
  return {
    resource,
    namespace,
    name,
    uid,
    ...ownersIn(ownerReferences),
    mark: keepMarkOn(metadata).length > 0 ? KEEP_MARK : isNoGc ? SERVING.noGc : undefined,
    deployed: isDeployed ? { at: lastWritten(parseOrFail(resource, writtenSchema, raw).metadata) } : undefined,
  };
}

function isWorkload(kind: Pick<Resource, 'group' | 'kind'>): boolean {
  return WORKLOAD_KINDS.some((each) => isKind(each, kind));
}
