import type * as z from 'zod';
import type { Problem } from '../base/problem.ts';
import { COLLECTORS } from '../collectors/index.ts';
import type { CollectorName } from '../collectors/index.ts';
import type { Found, JudgedObject, Judgement, Scan } from '../collectors/scan.ts';
import { leadOf } from '../collectors/verdict.ts';
import { controllerOf } from '../kube/objects/meta.ts';
import type { Named } from '../kube/objects/meta.ts';
import { describeUnreadable } from '../kube/objects/parse.ts';
import { isKind, NAMESPACES } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { ClusterReader, ListOptions } from '../kube/reader.ts';
import { listIn } from '../kube/reads.ts';
import { isCandidate } from './candidate.ts';
import { scopeOf, underGuards } from './guards.ts';
import type { Manifests } from './manifests.ts';
import type { NamespaceScope } from './scope.ts';

/** What the collectors of one scan share. */
export interface Shared {
  now: number;
  isDetailed: boolean;
  scope: NamespaceScope;
  /** Set where what is changed will be archived. */
  manifests: Manifests | undefined;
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
  readonly #manifests: Manifests | undefined;

  constructor(collector: CollectorName, reader: ClusterReader, { now, isDetailed, scope, manifests }: Shared) {
    this.#collector = collector;
    this.reader = reader;
    this.now = now;
    this.isDetailed = isDetailed;
    this.scope = scope;
    this.#manifests = manifests;
  }

  run(settings: unknown): Promise<Judgement[] | undefined> {
    return COLLECTORS[this.#collector].scan(this, settings);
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
    const { resource, metadata, raw, recheck } = found;
    const within = scopeOf(resource, metadata);
    const verdict = underGuards(found, within === undefined ? [] : this.scope.guards(within));
    if (verdict.decision === 'keep' && !this.isDetailed) return leadOf(verdict).reason;

    const { namespace, name, uid, resourceVersion } = metadata;
    const object: JudgedObject = {
      collector: this.#collector,
      resource,
      namespace,
      name,
      uid,
      resourceVersion,
      controller: controllerOf(metadata),
      verdict,
      recheck,
    };
    if (raw && isCandidate(object)) this.#manifests?.offer(object, raw);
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

  #parse<T>(resource: Resource, schema: z.ZodType<T>, raw: unknown): T | undefined {
    const { data, error } = schema.safeParse(raw);
    if (error) this.unreadable.add(describeUnreadable(resource, raw, error));
    return data;
  }
}
