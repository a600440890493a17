import type * as z from 'zod';
import type { Cached } from '../base/cached.ts';
import { getOrAdd } from '../base/collections.ts';
import { messageOf, problemOf } from '../base/errors.ts';
import type { Problem } from '../base/problem.ts';
import type { Contents } from '../collectors/contents.ts';
import { COLLECTORS, isSafeguarded, switchesOf } from '../collectors/index.ts';
import type { CollectorName } from '../collectors/index.ts';
import type { Chain, Found, JudgedObject, Judgement, Scan } from '../collectors/scan.ts';
import { leadOf } from '../collectors/verdict.ts';
import type { Settings } from '../config/schema.ts';
import { controllerOf } from '../kube/objects/meta.ts';
import type { Meta, Named, OwnerReference } from '../kube/objects/meta.ts';
import { compiled, describeUnreadable } from '../kube/objects/parse.ts';
import { isKind, NAMESPACES } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { ClusterReader, ListOptions } from '../kube/reader.ts';
import { listIn } from '../kube/reads.ts';
import { isCandidate, isLitter } from './candidate.ts';
import { recheckChains } from './chain-recheck.ts';
import type { ChainRecheck } from './chain-recheck.ts';
import { Doubts } from './doubts.ts';
import { eligibleAt } from './forecast/forecast.ts';
import type { Upcoming } from './forecast/upcoming.ts';
import { isTolerated, scopeOf, underChain, underGuards } from './guards.ts';
import type { Manifests } from './manifests.ts';
import { absenceOf, groupByKind } from './named-kinds.ts';
import { Safeguard } from './safeguards/safeguard.ts';
import type { NamespaceScope } from './scope.ts';
import { ownerKindsOf, WITHOUT_CHAINS, Workloads } from './workloads.ts';
import type { Owned } from './workloads.ts';

/** What the collectors of one scan share. */
export interface Shared {
  settings: Settings;
  now: number;
  isDetailed: boolean;
  scope: NamespaceScope;
  /** Set where what is changed will be archived. */
  manifests?: Manifests | undefined;
  /** Of the kinds that the policy names, the only one that is asked about. */
  onlyKind?: Resource | undefined;
  /** Any other object is only counted, even if it is litter. */
  onlyUids?: ReadonlySet<string> | undefined;
  /** Set where notice is given of what falls due. */
  upcoming?: Upcoming | undefined;
}

export interface Findings {
  judgements: Judgement[];
  chainRecheck: ChainRecheck;
}

/** One collector's look at a cluster. Every verdict passes through here, so no collector can forget a guard. */
export class CollectorScan implements Scan {
  readonly reader: ClusterReader;
  readonly now: number;
  readonly isDetailed: boolean;
  readonly scope: NamespaceScope;
  readonly errors = new Set<unknown>();
  readonly warnings: Problem[] = [];
  /** The objects that could not be understood, in words. */
  readonly unreadable = new Set<string>();
  readonly #collector: CollectorName;
  readonly #settings: Settings;
  readonly #manifests: Manifests | undefined;
  readonly #onlyKind: Resource | undefined;
  readonly #onlyUids: Shared['onlyUids'];
  readonly #upcoming: Upcoming | undefined;
  readonly #workloads: Workloads;
  readonly #safeguard: Safeguard;
  readonly #doubts = new Doubts();
  /** By uid, so that the pods of one owner share one. */
  readonly #controllers = new Map<string, OwnerReference>();
  #chainWarning: Problem | undefined;

  constructor(
    collector: CollectorName,
    reader: ClusterReader,
    { settings, now, isDetailed, scope, manifests, onlyKind, onlyUids, upcoming }: Shared,
  ) {
    this.#collector = collector;
    this.reader = reader;
    this.now = now;
    this.isDetailed = isDetailed;
    this.scope = scope;
    this.#settings = settings;
    this.#manifests = manifests;
    this.#workloads = new Workloads(reader, scope.places);
    this.#safeguard = new Safeguard(reader, settings, scope);
    this.#onlyKind = onlyKind;
    this.#onlyUids = onlyUids;
    this.#upcoming = switchesOf(settings, collector).isTrial ? undefined : upcoming;
  }

  /** Undefined where the cluster has nothing for this collector. */
  async run(): Promise<Findings | undefined> {
    const judgements = await COLLECTORS[this.#collector].scan(this, this.#settings[this.#collector]);
    if (!judgements) return undefined;
    // Chains are read only for what goes, or will go in time.
    const owned = judgements.filter(
      (each): each is JudgedObject =>
        typeof each === 'object' &&
        ownerKindsOf(each.resource).length > 0 &&
        (isLitter(each) || eligibleAt(each.verdict) !== undefined),
    );
    await this.#workloads.read(owned);
    for (const object of owned) this.#putUnderChain(object);
    if (isSafeguarded(this.#collector)) {
      const litter = judgements.filter((each) => typeof each === 'object').filter(isLitter);
      await this.#safeguard.settle(litter, (error) => this.fail(error));
    }
    const chainRecheck = recheckChains(this.#workloads, owned);
    const warnings = [this.#chainWarning, ...this.#safeguard.warnings, ...this.#doubts.warnings()];
    this.warnings.push(...warnings.filter((warning) => warning !== undefined));
    const trimmed = judgements.map((each) =>
      typeof each === 'object' && !isLitter(each) && !this.isDetailed ? leadOf(each.verdict).reason : each,
    );
    return { judgements: trimmed, chainRecheck };
  }

  async eachKind<E>(
    entries: readonly E[],
    nameOf: (entry: E) => string,
    judge: (resource: Resource, entries: E[]) => Promise<Judgement[]>,
  ): Promise<Judgement[]> {
    const { groups, absent, errors } = await groupByKind(this.reader, entries, nameOf);
    for (const error of errors) this.fail(error);
    if (!this.#onlyKind) for (const name of absent) this.warn(absenceOf(name, this.reader));
    const judging = groups
      .filter(({ resource }) => isKind(resource, this.#onlyKind ?? resource) && this.scope.mayCover(resource))
      .map(({ resource, own }) =>
        judge(resource, own).catch((error: unknown) => {
          this.fail(error);
          return [];
        }),
      );
    return (await Promise.all(judging)).flat();
  }

  contentsIn(
    namespaces: readonly (string | undefined)[],
  ): (namespace: string | undefined) => Promise<Cached<Contents>> {
    return this.#safeguard.inventory.in(namespaces);
  }

  async chainsOf(objects: readonly Meta[]): Promise<(object: Meta) => Chain> {
    const owned = (metadata: Meta): Owned => ({ namespace: metadata.namespace, controller: controllerOf(metadata) });
    await this.#workloads.read(objects.map(owned));
    return (metadata) => this.#workloads.chainOf(owned(metadata));
  }

  async list<T extends { metadata: Named }, R>(
    resource: Resource,
    schema: z.ZodType<T>,
    options: ListOptions,
    pick: (object: T, raw: unknown) => R | undefined,
  ): Promise<R[]> {
    if (resource.isNamespaced || isKind(resource, NAMESPACES)) await this.scope.read();
    return listIn(this.reader, resource, resource.isNamespaced ? this.scope.places : [undefined], options, (raw) => {
      const object = this.#parse(resource, schema, raw);
      return object && this.scope.covers(scopeOf(resource, object.metadata)) ? pick(object, raw) : undefined;
    });
  }

  async get<T, R>(
    resource: Resource,
    schema: z.ZodType<T>,
    address: Named,
    pick: (object: T, raw: unknown) => R,
  ): Promise<R | undefined> {
    const raw = await this.reader.get(resource, address);
    const object = raw === undefined ? undefined : this.#parse(resource, schema, raw);
    return object === undefined ? undefined : pick(object, raw);
  }

  judge(found: Found): Judgement {
    const { resource, metadata, raw, recheck, node, rule, isTrial = false } = found;
    const within = scopeOf(resource, metadata);
    const outer = within === undefined ? [] : this.scope.guards(within);
    const guarded = underGuards(found, outer);
    const verdict = isSafeguarded(this.#collector) ? this.#safeguard.admit({ ...found, verdict: guarded }) : guarded;
    if (outer.length === 0) this.#doubts.note(found);
    if (!isTrial) this.#upcoming?.offer(this.#collector, metadata, verdict);
    const isWanted = (verdict.decision !== 'keep' || this.isDetailed) && (this.#onlyUids?.has(metadata.uid) ?? true);
    if (!isWanted) return leadOf(verdict).reason;

    const { namespace, name, uid, resourceVersion } = metadata;
    const named = controllerOf(metadata);
    const controller = named && getOrAdd(this.#controllers, named.uid, () => named);
    const object: JudgedObject = {
      collector: this.#collector,
      resource,
      namespace,
      name,
      uid,
      resourceVersion,
      controller,
      workload: controller,
      node,
      rule,
      isTrial: isTrial || switchesOf(this.#settings, this.#collector).isTrial,
      verdict,
      recheck,
    };
    if (raw && isCandidate(object) && !object.isTrial) this.#manifests?.offer(object, raw);
    return object;
  }

  count(namespace: string | undefined, reason: string): Judgement {
    return this.scope.guards(namespace ?? '')[0]?.reason ?? reason;
  }

  hold(raw: unknown): Found['raw'] {
    return this.#manifests?.hold(raw);
  }

  warn(problem: Problem): void {
    this.warnings.push(problem);
  }

  fail(error: unknown): void {
    this.errors.add(error);
  }

  #putUnderChain(object: JudgedObject): void {
    const chain = this.#workloads.chainOf(object);
    const { verdict } = object;
    object.workload = chain.workload;
    object.verdict = underChain(object, chain);
    if (!chain.gap || verdict.decision === 'keep') return;
    if (!isTolerated(object, chain)) this.fail(chain.gap.error);
    else
      this.#chainWarning ??= {
        ...problemOf(chain.gap.error),
        message: `${messageOf(chain.gap.error)}. So ${WITHOUT_CHAINS}`,
      };
  }

  #parse<T>(resource: Resource, schema: z.ZodType<T>, raw: unknown): T | undefined {
    const { data, error } = compiled(schema).safeParse(raw);
    if (error) this.unreadable.add(describeUnreadable(resource, raw, error));
    return data;
  }
}
