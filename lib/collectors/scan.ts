import type * as z from 'zod';
import type { Problem } from '../base/problem.ts';
import type { Evidence } from '../cluster/evidence.ts';
import type { Meta, Named, Stub } from '../kube/objects/meta.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { ClusterReader, ListOptions } from '../kube/reader.ts';
import type { Places } from '../kube/reads.ts';
import type { Guard, Verdict } from './verdict.ts';

type Selectors = Pick<ListOptions, 'form' | 'fieldSelector' | 'labelSelector'>;

/** What the engine gives a collector, for one look at one cluster. Its lists are of the namespaces that it sweeps. */
export interface Scan {
  readonly reader: ClusterReader;
  /** The moment to judge for, on the API server's clock. */
  readonly now: number;
  /** Someone wants the whole verdict on every object, so no cheaper read will do: for `explain` and dumps. */
  readonly isDetailed: boolean;
  readonly scope: ScanScope;

  /**
   * Shows `visit` each object once, as its page arrives, and holds none. This is how a backlog of any size is read. An
   * object that cannot be understood is kept, with a warning.
   */
  each<T extends { metadata: Named }>(
    resource: Resource,
    schema: z.ZodType<T>,
    selectors: Selectors,
    visit: (object: T, raw: unknown) => void,
  ): Promise<void>;
  /** The same for the least of each object. The protections then need no list of their own. */
  eachStub(resource: Resource, visit: (metadata: Stub) => void): Promise<void>;
  /** For objects that are judged together, and so must be of one moment. It may start over, so `pick` may see one twice. */
  list<T extends { metadata: Named }, R>(
    resource: Resource,
    schema: z.ZodType<T>,
    pick: (object: T, raw: unknown) => R,
  ): Promise<R[]>;
  /** `visit` is not called for one that is gone. */
  get<T>(
    resource: Resource,
    schema: z.ZodType<T>,
    address: Named,
    visit: (object: T, raw: unknown) => void,
  ): Promise<void>;

  /**
   * Runs `scanKind` once for each kind that the collector's `namedKinds` name, with their places in that list. A kind that
   * the cluster lacks is a warning. One that is refused or cannot be read is an error, and stops no other.
   */
  eachKind(scanKind: (scan: Scan, resource: Resource, entries: number[]) => Promise<void>): Promise<void>;
  /**
   * The same for each of the collector's own kinds that the cluster serves, in the version that it prefers. The others
   * are passed over in silence. False where none was read.
   */
  eachServed(scanKind: (scan: Scan, resource: Resource) => Promise<void>): Promise<boolean>;

  /** Hands in what the rules make of one object. Several proposals are for several rules that each choose it. */
  propose(resource: Resource, metadata: Meta, raw: Raw | undefined, ...proposals: [Proposal, ...Proposal[]]): void;
  /** For objects that are no litter, and were not read whole. */
  count(namespace: string | undefined, reason: string, objects: number): void;
  /** Saves the archive a request, for an object whose verdict must wait until after its page. */
  hold(raw: unknown): Raw | undefined;

  warn(problem: Problem): void;
  /** For what failed without spoiling the verdicts. To spoil them all, throw. */
  fail(error: unknown): void;
}

/** The whole object, as the server sent it. Without it, whoever needs it reads it again. */
export type Raw = () => unknown;

/** The namespaces that a collector sweeps in one run. */
export interface ScanScope {
  /** Where to list: a few namespaces, or one `undefined` for the whole cluster. */
  readonly places: Places;
  /** An event or `-n` asked for less than the policy selects. */
  readonly isNarrowed: boolean;
  /** Keep marks aside. Ask only once a list has begun. */
  selects(namespace: string | undefined): boolean;
  /** All that the policy gives this collector, however the run was narrowed. */
  whole(): Promise<ScanScope>;
}

/** A collector's answer to one question: is this litter? A `keep` here binds no other collector. */
export interface Proposal {
  verdict: Verdict;
  /**
   * Where the verdict on litter also turns on other objects: gives it by what they say now. It is asked for the plan, and
   * again before the write.
   */
  confirm?: ((evidence: Evidence, first: Verdict) => Promise<Verdict>) | undefined;
  /** Where several rules were asked: the guards to warn of, whichever rule gave the verdict. */
  doubts?: readonly Guard[] | undefined;
  node?: string | undefined;
  /** The place in `namedKinds` of the entry that gave the verdict, where each has options of its own. */
  entry?: number | undefined;
  /** A part of the collector's section says `mode: plan`. The engine reads the section's own. */
  isTrial?: boolean | undefined;
}
