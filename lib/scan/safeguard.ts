import type { Cached } from '../base/cached.ts';
import { unique } from '../base/collections.ts';
import { Failure } from '../base/errors.ts';
import { CHECKED_KINDS } from '../collectors/contents.ts';
import type { Contents } from '../collectors/contents.ts';
import { unlessFinalized } from '../collectors/finalizers.ts';
import { claimsAtStake, metadataGuards, stateSchemaOf, underLoss } from '../collectors/safeguards.ts';
import type { Found, JudgedObject, Recheck } from '../collectors/scan.ts';
import { guarded, keep } from '../collectors/verdict.ts';
import type { Verdict } from '../collectors/verdict.ts';
import type { Settings } from '../config/schema.ts';
import { fullName } from '../kube/objects/resources.ts';
import type { Resource, Right } from '../kube/objects/resources.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { findByName } from '../kube/reads.ts';
import { scopeOf } from './guards.ts';
import { Inventory } from './inventory.ts';
import type { Mounts } from './inventory.ts';
import type { NamespaceScope } from './scope.ts';

/** The names of the kinds that the safeguards read, where a cluster serves them. */
export const SAFEGUARD_KINDS = CHECKED_KINDS.map(fullName);

/** The rights to see what deleting one of `swept` takes along. `checked` are those of `SAFEGUARD_KINDS` that are served. */
export function safeguardRights(swept: Resource, checked: readonly Resource[]): Right[] {
  const where = scopeOf(swept, { name: '' }) === undefined ? 'cluster' : 'scope';
  return checked.map((resource) => ({ resource, verb: 'list', where }));
}

/** Reads what the safeguards need, and puts one collector's verdicts under them. */
export class Safeguard {
  readonly inventory: Inventory;
  readonly #reader: ClusterReader;
  readonly #settings: Settings;
  readonly #scope: NamespaceScope;
  /** The uids of litter that was judged by its metadata, and of which more must be read. */
  readonly #unseen = new Set<string>();

  constructor(reader: ClusterReader, settings: Settings, scope: NamespaceScope) {
    this.inventory = new Inventory(reader, scope.places);
    this.#reader = reader;
    this.#settings = settings;
    this.#scope = scope;
  }

  /** The verdict by the object itself. */
  admit({ resource, metadata, verdict, raw }: Found): Verdict {
    const guards = metadataGuards(resource, metadata, this.#settings.jobs.deleteManaged);
    const isPassedOver = verdict.decision === 'keep' && verdict.guards.some(({ until }) => until === undefined);
    const own = isPassedOver ? verdict : unlessFinalized(guarded(guards, verdict), metadata.finalizers);
    if (own.decision === 'keep' || !stateSchemaOf(resource)) return own;
    if (raw) return underState(resource, raw(), own);
    this.#unseen.add(metadata.uid);
    return own;
  }

  /** The verdicts by what would go along, which is read again before each write. What cannot be read keeps the object. */
  async settle(litter: readonly JudgedObject[], fail: (error: unknown) => void): Promise<void> {
    const contentsIn = this.inventory.in(litter.map(placeOf));
    const settling = litter.map(async (object) => {
      try {
        await this.#settle(object, await contentsIn(placeOf(object)));
        return [];
      } catch (error) {
        object.verdict = keep('Unreadable', 'what its deletion would take along could not be read');
        return [error];
      }
    });
    for (const error of unique((await Promise.all(settling)).flat()))
      fail(Failure.within('objects were kept, since what would go with them is not known', error));
  }

  async #settle(object: JudgedObject, contents: Cached<Contents>): Promise<void> {
    const { resource, uid } = object;
    if (this.#unseen.has(uid)) {
      const raw = await findByName(this.#reader, resource, object);
      object.verdict = raw ? underState(resource, raw, object.verdict) : keep('BeingDeleted', 'it is gone');
    }
    const along = contents.value.alongWith(object);
    this.inventory.follow(along);
    const mounts =
      claimsAtStake({ object, along }).length > 0 ? await this.inventory.mountsIn(placeOf(object)) : undefined;
    // What belongs to an object outside all namespaces can be in any of them.
    const reaches = placeOf(object) === undefined && along.length > 0;
    if (reaches) await this.#scope.read();

    const own = object.recheck;
    const recheck: Recheck = {
      facts: [contents, ...(mounts ? [mounts] : []), ...(own?.facts ?? [])],
      judge: (before) => {
        const verdict = own ? own.judge(before) : before;
        return verdict && this.#underLoss(object, verdict, contents.value, mounts?.value);
      },
    };
    object.verdict = this.#underLoss(object, object.verdict, contents.value, mounts?.value);
    object.recheck = recheck;
  }

  #underLoss(object: JudgedObject, verdict: Verdict, contents: Contents, mounts: Mounts | undefined): Verdict {
    const along = contents.alongWith(object);
    const others = placeOf(object) === undefined ? unique(along.map(({ namespace = '' }) => namespace)) : [];
    return underLoss(
      guarded(
        others.flatMap((namespace) => this.#scope.guards(namespace)),
        verdict,
      ),
      { object, along, mountersOf: (claim) => mounts && (mounts.get(claim) ?? []) },
      this.#settings.deleteVolumes,
    );
  }
}

function placeOf(object: JudgedObject): string | undefined {
  return scopeOf(object.resource, object);
}

function underState(resource: Resource, raw: unknown, verdict: Verdict): Verdict {
  return (
    stateSchemaOf(resource)?.safeParse(raw).data?.(verdict) ??
    keep('Unreadable', 'its spec or status is not in the expected form')
  );
}
