import { SECOND } from '../base/duration.ts';
import { hasAll, isLiteral, isSelected, matchesAny } from '../base/match.ts';
import type { Problem } from '../base/problem.ts';
import { markedSchema } from '../kube/objects/meta.ts';
import { NAMESPACES } from '../kube/objects/resources.ts';
import type { ClusterReader } from '../kube/reader.ts';
import type { Places } from '../kube/reads.ts';
import { anyAge, Fact } from './facts.ts';
import type { Facts } from './facts.ts';
import { keepMarksOn } from './marks.ts';
import type { KeepMark } from './marks.ts';
import { fewNamespaces } from './namespaces.ts';
import type { Narrowing, Selection } from './namespaces.ts';

/** How long a keep mark put on a Namespace during a sweep can go unseen. */
const MAX_AGE_MS = 10 * SECOND;

/** Where a namespace stands with the policy. */
export interface Standing {
  name: string;
  state: 'selected' | 'leftOut' | 'otherLabels' | 'unseen';
  marks: readonly KeepMark[];
}

type Standings = ReadonlyMap<string, Standing>;

/** The namespaces of one sweep. Until they are read, none is selected. */
export class Scope {
  readonly #reader: ClusterReader;
  readonly #selection: Selection;
  /** By an event or `-n`. */
  readonly #narrowings: readonly Narrowing[];
  readonly #namespaces: Fact<Standings>;
  #first: Standings | undefined;
  #whole: Scope | undefined;

  constructor(reader: ClusterReader, selection: Selection, narrowedTo?: Narrowing) {
    this.#reader = reader;
    this.#selection = selection;
    this.#narrowings = narrowedTo ? [narrowedTo] : [];
    this.#namespaces = new Fact(MAX_AGE_MS, () => this.#readNamespaces());
  }

  get isNarrowed(): boolean {
    return this.#narrowings.length > 0;
  }

  /** Where to list, for a collector that keeps to `patterns`. */
  places(patterns: Narrowing): Places {
    return fewNamespaces(this.#selection, patterns, ...this.#narrowings) ?? [undefined];
  }

  /** Reads the Namespaces once, for the first collector that needs them. */
  async read(): Promise<void> {
    this.#first ??= await anyAge(this.#namespaces);
  }

  /** All that the policy selects, however the run was narrowed. */
  async whole(): Promise<Scope> {
    this.#whole ??= new Scope(this.#reader, this.#selection);
    await this.#whole.read();
    return this.#whole;
  }

  /** False where the run was narrowed to other namespaces. An object outside all namespaces is in no narrowed run. */
  covers(namespace: string | undefined): boolean {
    return this.#narrowings.every((patterns) => namespace !== undefined && matchesAny(patterns, namespace));
  }

  /** As it was when the sweep began. Ask only once a list has begun. */
  firstStanding(namespace: string): Standing {
    return this.#standingIn(this.#first, namespace);
  }

  /** What would go along can be in a namespace that a narrowed run has not read. */
  async standing(namespace: string, facts: Facts): Promise<Standing> {
    if (!this.covers(namespace)) return (await this.whole()).standing(namespace, facts);
    return this.#standingIn(await facts.get(this.#namespaces), namespace);
  }

  /** Keep marks aside. */
  selects(namespace = ''): boolean {
    return ['selected', 'unseen'].includes(this.firstStanding(namespace).state);
  }

  /** A run that looks at nothing would otherwise pass for a clean one. */
  warnings(): Problem[] {
    if (!this.#first) return [];
    const chosen = [...this.#first.keys()].filter((name) => this.covers(name) && this.selects(name));
    const missed = this.#narrowings.flat().filter((pattern) => !chosen.some((name) => matchesAny([pattern], name)));
    if (missed.length === 0 && chosen.length === 0)
      return [{ message: 'the policy selects no namespace of this cluster' }];
    return missed.map((pattern) => ({
      message: `namespace ${pattern} ${isLiteral(pattern) ? 'does not exist, or is' : 'matches none, or only those'} outside the policy's scope`,
    }));
  }

  #standingIn(standings: Standings | undefined, name: string): Standing {
    return standings?.get(name) ?? { name, state: isSelected(this.#selection, name) ? 'unseen' : 'leftOut', marks: [] };
  }

  /** One that cannot be understood is left out, which keeps all that is in it. */
  async #readNamespaces(): Promise<Standings> {
    const parse = (raw: unknown): Standing | undefined => {
      const metadata = markedSchema.safeParse(raw).data?.metadata;
      if (!metadata || !isSelected(this.#selection, metadata.name)) return undefined;
      const state = hasAll(this.#selection.labels, metadata.labels) ? 'selected' : 'otherLabels';
      return { name: metadata.name, state, marks: keepMarksOn(metadata) };
    };
    const few = fewNamespaces(this.#selection, ...this.#narrowings);
    const found = few
      ? await Promise.all(few.map(async (name) => parse(await this.#reader.get(NAMESPACES, { name }))))
      : await this.#reader.list(NAMESPACES, { form: 'brief' }, parse);
    return new Map(found.flatMap((standing) => (standing ? [[standing.name, standing]] : [])));
  }
}
