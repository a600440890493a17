import { Cached } from '../base/cached.ts';
import { getOrAdd } from '../base/collections.ts';
import { SECOND } from '../base/duration.ts';
import { isLiteral, matchesAny } from '../base/match.ts';
import type { Problem } from '../base/problem.ts';
import type { Recheck, Scope } from '../collectors/scan.ts';
import { guarded } from '../collectors/verdict.ts';
import type { Guard } from '../collectors/verdict.ts';
import type { NamespaceSettings } from '../config/schema.ts';
import { markedSchema } from '../kube/objects/meta.ts';
import type { Marked } from '../kube/objects/meta.ts';
import { isKind, NAMESPACES } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { ClusterReader } from '../kube/reader.ts';
import type { Places } from '../kube/reads.ts';
import { fewNamespaces, namespaceGuards } from './namespaces.ts';

/** How long a keep mark put on a Namespace during a sweep can go unseen. */
const MAX_AGE_MS = 10 * SECOND;

type Namespaces = ReadonlyMap<string, Marked>;

/** The namespaces of one sweep, and what protects each. Until they are read, every one is protected. */
export class NamespaceScope implements Scope {
  readonly places: Places;
  readonly isNarrowed: boolean;
  readonly #reader: ClusterReader;
  readonly #settings: NamespaceSettings;
  readonly #narrowedTo: readonly string[] | undefined;
  readonly #namespaces: Cached<Namespaces>;
  readonly #guards = new Map<string, Guard[]>();
  #reading: Promise<void> | undefined;

  constructor(reader: ClusterReader, settings: NamespaceSettings, narrowedTo?: readonly string[]) {
    const few =
      (narrowedTo && fewNamespaces(narrowedTo, settings)) ??
      fewNamespaces(settings.include, settings)?.filter((name) => !narrowedTo || matchesAny(narrowedTo, name));
    this.places = few ?? [undefined];
    this.isNarrowed = narrowedTo !== undefined;
    this.#reader = reader;
    this.#settings = settings;
    this.#narrowedTo = narrowedTo;
    this.#namespaces = new Cached<Namespaces>(MAX_AGE_MS, () => readNamespaces(reader, few), new Map());
  }

  /** Reads the Namespaces once, for the first collector that needs them. */
  read(): Promise<void> {
    return (this.#reading ??= this.#namespaces.refresh());
  }

  async whole(): Promise<Scope> {
    const whole = new NamespaceScope(this.#reader, this.#settings);
    await whole.read();
    return whole;
  }

  /** False where the run was narrowed to other namespaces. An object outside all namespaces is in no narrowed run. */
  covers(namespace: string | undefined): boolean {
    return !this.#narrowedTo || (namespace !== undefined && matchesAny(this.#narrowedTo, namespace));
  }

  /** Whether the run can cover any object of a kind. */
  mayCover(resource: Resource): boolean {
    return !this.isNarrowed || resource.isNamespaced || isKind(resource, NAMESPACES);
  }

  guards(namespace: string): Guard[] {
    return getOrAdd(this.#guards, namespace, () => this.#currentGuards(namespace));
  }

  selects(namespace = ''): boolean {
    return this.guards(namespace)[0]?.reason !== 'OutOfScope';
  }

  recheck(namespace: string): Recheck {
    return { facts: [this.#namespaces], judge: (before) => guarded(this.#currentGuards(namespace), before) };
  }

  /** A run that looks at nothing would otherwise pass for a clean one. */
  warnings(): Problem[] {
    if (this.#namespaces.reads === 0) return [];
    const chosen = [...this.#namespaces.value.keys()].filter((name) => this.covers(name) && this.selects(name));
    const missed = this.#narrowedTo?.filter((pattern) => !chosen.some((name) => matchesAny([pattern], name))) ?? [];
    if (missed.length === 0 && chosen.length === 0)
      return [{ message: 'the policy selects no namespace of this cluster' }];
    return missed.map((pattern) => ({
      message: `namespace ${pattern} ${isLiteral(pattern) ? 'does not exist, or is' : 'matches none, or only those'} outside the policy's scope`,
    }));
  }

  #currentGuards(namespace: string): Guard[] {
    return namespaceGuards(namespace, this.#namespaces.value.get(namespace), this.#settings);
  }
}

/** One that cannot be understood is left out, which keeps all that is in it. */
async function readNamespaces(reader: ClusterReader, few: readonly string[] | undefined): Promise<Namespaces> {
  const parse = (raw: unknown): Marked | undefined => markedSchema.safeParse(raw).data?.metadata;
  const found = few
    ? await Promise.all(few.map(async (name) => parse(await reader.get(NAMESPACES, { name }))))
    : await reader.list(NAMESPACES, { form: 'brief' }, parse);
  return new Map(found.flatMap((namespace) => (namespace ? [[namespace.name, namespace]] : [])));
}
