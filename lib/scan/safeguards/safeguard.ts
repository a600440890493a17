import { unique } from '../../base/collections.ts';
import { Failure } from '../../base/errors.ts';
import type { Problem } from '../../base/problem.ts';
import { CHECKED_KINDS, isCustomGroup } from '../../collectors/contents.ts';
import type { Content, Contents } from '../../collectors/contents.ts';
import { unlessFinalized } from '../../collectors/finalizers.ts';
import { claimsAtStake, metadataGuards, stateSchemaOf, systemGuards, underLoss } from '../../collectors/safeguards.ts';
import type { Loss } from '../../collectors/safeguards.ts';
import type { Found, JudgedObject } from '../../collectors/scan.ts';
import { guarded, keep } from '../../collectors/verdict.ts';
import type { Guard, Verdict } from '../../collectors/verdict.ts';
import type { Settings } from '../../config/schema.ts';
import { fullName, isKind, NAMESPACES } from '../../kube/objects/resources.ts';
import type { Resource, Right } from '../../kube/objects/resources.ts';
import type { ClusterReader } from '../../kube/reader.ts';
import { findByName, isWantOfRights } from '../../kube/reads.ts';
import { scopeOf } from '../guards.ts';
import type { NamespaceScope } from '../scope.ts';
import { Inventory } from './inventory.ts';
import { OperatorChains } from './operators.ts';
import { namespacesOf, readOwnedNamespaces } from './owned-namespaces.ts';
import type { OwnedNamespace } from './owned-namespaces.ts';

/** The names of the kinds that the safeguards read, where a cluster serves them. */
export const SAFEGUARD_KINDS = CHECKED_KINDS.map(fullName);

/** The rights to see what deleting one of `swept` takes along. `checked` are those of `SAFEGUARD_KINDS` that are served. */
export function safeguardRights(swept: Resource, checked: readonly Resource[]): Right[] {
  const where = scopeOf(swept, { name: '' }) === undefined ? 'cluster' : 'scope';
  const rights = checked.map((resource): Right => ({ resource, verb: 'list', where }));
  return swept.isNamespaced ? rights : [...rights, { resource: NAMESPACES, verb: 'list', where: 'cluster' }];
}

/** Reads what the safeguards need, and puts one collector's verdicts under them. */
export class Safeguard {
  readonly inventory: Inventory;
  readonly #reader: ClusterReader;
  readonly #operators: OperatorChains;
  readonly #settings: Settings;
  readonly #scope: NamespaceScope;
  /** The uids of litter that was judged by its metadata, and of which more must be read. */
  readonly #unseen = new Set<string>();
  #owned: ReturnType<typeof readOwnedNamespaces> | undefined;
  #gapWarning: Problem | undefined;

  constructor(reader: ClusterReader, settings: Settings, scope: NamespaceScope) {
    this.inventory = new Inventory(reader, scope.places);
    this.#reader = reader;
    this.#operators = new OperatorChains(reader);
    this.#settings = settings;
    this.#scope = scope;
  }

  get warnings(): Problem[] {
    return [this.inventory.warning, this.#gapWarning].filter((warning) => warning !== undefined);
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
        await this.#settle(object, contentsIn);
        return [];
      } catch (error) {
        object.verdict = keep('Unreadable', 'what its deletion would take along could not be read');
        return [error];
      }
    });
    for (const error of unique((await Promise.all(settling)).flat()))
      fail(Failure.within('objects were kept, since what would go with them is not known', error));
  }

  async #settle(object: JudgedObject, contentsIn: ReturnType<Inventory['in']>): Promise<void> {
    const { resource, uid, recheck: own } = object;
    const place = placeOf(object);
    const home = await contentsIn(place);
    if (this.#unseen.has(uid)) {
      const raw = await findByName(this.#reader, resource, object);
      object.verdict = raw ? underState(resource, raw, object.verdict) : keep('BeingDeleted', 'it is gone');
    }
    const owned = resource.isNamespaced ? undefined : await (this.#owned ??= readOwnedNamespaces(this.#reader));
    const between = await this.#customBeneath(object, home.value, owned?.value ?? []);
    const namespaces = namespacesOf(object, between, owned?.value ?? []);
    // What belongs to an object outside all namespaces can be in any of them.
    if (namespaces.length > 0 || (place === undefined && between.length + home.value.alongWith(object).length > 0))
      await this.#scope.read();
    const inScope = namespaces.filter(({ name }) => this.#scope.selects(name));
    const contents = unique([home, ...(await Promise.all(inScope.map(({ name }) => contentsIn(name))))]);
    const roots = [
      object,
      ...between.map((each) => ({ ...object, uid: each })),
      ...inScope.map((each) => ({ ...each, resource: NAMESPACES })),
    ];
    const alongNow = (): Content[] =>
      unique(contents.flatMap(({ value }) => roots.flatMap((root) => value.alongWith(root))));

    const first = alongNow();
    this.inventory.follow(first);
    const mounts =
      claimsAtStake({ object, along: first }).length > 0 ? await this.inventory.mountsIn(place) : undefined;
    const mountersOf: Loss['mountersOf'] = (claim) => mounts && (mounts.value.get(claim) ?? []);
    const judge = (verdict: Verdict): Verdict => {
      const along = alongNow();
      const ownedNow = namespacesOf(object, between, owned?.value ?? []).map(({ name }) => name);
      const reached = unique([...ownedNow, ...along.map(({ namespace = '' }) => namespace)]);
      const guards = [
        ...ownedNow.flatMap(systemGuards),
        ...reached.filter((name) => name !== place).flatMap((name) => this.#scope.guards(name)),
        ...ownedNow.filter((name) => inScope.every((each) => each.name !== name)).map(notLookedInto),
      ];
      return underLoss(guarded(guards, verdict), { object, along, mountersOf }, this.#settings.deleteVolumes);
    };

    object.verdict = judge(object.verdict);
    object.recheck = {
      facts: [...contents, mounts, owned, ...(own?.facts ?? [])].filter((fact) => fact !== undefined),
      judge: (before) => {
        const verdict = own ? own.judge(before) : before;
        return verdict && judge(verdict);
      },
    };
  }

  /**
   * Operators own claims in many clusters, and a built-in kind seldom owns an operator's object. So for such a kind the want
   * of a right that `rbac` cannot print is only a warning.
   */
  async #customBeneath(object: JudgedObject, contents: Contents, owned: readonly OwnedNamespace[]): Promise<string[]> {
    if (isKind(object.resource, NAMESPACES)) return [];
    const { between, gaps } = await this.#operators.beneath(object, contents, owned);
    for (const gap of gaps) {
      if (!isWantOfRights(gap.cause) || isCustomGroup(object.resource.group)) throw gap;
      this.#gapWarning ??= {
        message: `${gap.message}. So what a built-in object owns through it is not checked`,
        hint: gap.hint,
      };
    }
    return between;
  }
}

function notLookedInto(namespace: string): Guard {
  return { reason: 'Unreadable', message: `Namespace ${namespace} would go with it, and what that holds was not read` };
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
