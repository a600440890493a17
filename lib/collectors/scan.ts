import type * as z from 'zod';
import type { Cached } from '../base/cached.ts';
import type { Problem } from '../base/problem.ts';
import type { Meta, Named, OwnerReference } from '../kube/objects/meta.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { ClusterReader, ListOptions } from '../kube/reader.ts';
import type { Contents } from './contents.ts';
import type { Change, Guard, Verdict } from './verdict.ts';

/** What the engine gives a collector, for one look at one cluster. */
export interface Scan {
  readonly reader: ClusterReader;
  /** The moment to judge for, on the API server's clock. */
  readonly now: number;
  /** Someone wants the whole verdict on every object, so no cheaper read will do: for `explain` and dumps. */
  readonly isDetailed: boolean;
  readonly scope: Scope;

  /**
   * Lists objects that may be litter, in the namespaces of this run. One that cannot be understood is kept, with a
   * warning. Only what `pick` returns is held. A list may start over, so `pick` may see an object twice.
   */
  list<T extends { metadata: Named }, R>(
    resource: Resource,
    schema: z.ZodType<T>,
    options: Omit<ListOptions, 'namespace'>,
    pick: (object: T, raw: unknown) => R | undefined,
  ): Promise<R[]>;
  /** The same for one object. */
  get<T, R>(
    resource: Resource,
    schema: z.ZodType<T>,
    address: Named,
    pick: (object: T, raw: unknown) => R,
  ): Promise<R | undefined>;

  /** The controllers of some objects, for a rule that turns on them. Ask for all at once: many are read by one list. */
  chainsOf(objects: readonly Meta[]): Promise<(object: Meta) => Chain>;

  /**
   * Runs `judge` once for each kind that `entries` name, with the entries that name it. A kind that the cluster lacks is
   * a warning. One that is refused or cannot be read is an error, and stops no other.
   */
  eachKind<E>(
    entries: readonly E[],
    nameOf: (entry: E) => string,
    judge: (resource: Resource, entries: E[]) => Promise<Judgement[]>,
  ): Promise<Judgement[]>;
  /** The pods, claims, workloads and Knative objects of some namespaces. Name all at once: many are read by one list. */
  contentsIn(namespaces: readonly (string | undefined)[]): (namespace: string | undefined) => Promise<Cached<Contents>>;

  /** Hands in a rule's verdict. The engine adds the scope, the keep marks, its workload's too, and the safeguards. */
  judge(found: Found): Judgement;
  /** For an object that stays, and was not read whole. */
  count(namespace: string | undefined, reason: string): Judgement;
  /** Saves the archive a request, for an object whose verdict must wait until after its page. */
  hold(raw: unknown): Found['raw'];

  warn(problem: Problem): void;
  /** For what failed without spoiling the verdicts. To spoil them all, throw. */
  fail(error: unknown): void;
}

/** The namespaces that a run sweeps. */
export interface Scope {
  /** Where to list: a few namespaces, or one `undefined` for the whole cluster. */
  readonly places: readonly (string | undefined)[];
  /** An event or `-n` asked for less than the policy selects. */
  readonly isNarrowed: boolean;
  /** Whether the policy selects a namespace, keep marks aside. Ask only once a list has begun. */
  selects(namespace: string | undefined): boolean;
  /** All that the policy selects, however the run was narrowed. */
  whole(): Promise<Scope>;
}

/** An object, and what a collector's rule made of it. */
export interface Found {
  resource: Resource;
  metadata: Meta;
  verdict: Verdict;
  /** The whole object, as the server sent it. Without it, the archive reads it again. */
  raw?: (() => unknown) | undefined;
  recheck?: Recheck | undefined;
  /** Where several rules were asked: the guards to warn of, whichever rule gave the verdict. */
  doubts?: readonly Guard[];
  node?: string | undefined;
  /** The entry of `rules` that gave the verdict. */
  rule?: string | undefined;
  /** A part of the collector's section says `mode: plan`. The engine reads the section's own. */
  isTrial?: boolean | undefined;
}

/** An object's controllers, from its own up to its workload. */
export interface Chain {
  /** Those that exist and were read. */
  owners: readonly { resource: Resource; metadata: Meta }[];
  /** The last that is named, whether it could be read or not. */
  workload: OwnerReference | undefined;
  /** Why it could not be followed to its end. */
  gap?: { error: unknown; isWantOfRights: boolean } | undefined;
}

/** Preconditions cover only the object itself. Other facts that its verdict rests on are read again before the write. */
export interface Recheck {
  facts: readonly Cached<unknown>[];
  /** The verdict by what the facts now say. Only `change` lets the write through. */
  judge(before: Change): Verdict | undefined;
}

/** One version of one object, with its verdict under all the guards. */
export interface JudgedObject<V extends Verdict = Verdict> {
  collector: string;
  resource: Resource;
  namespace: string | undefined;
  name: string;
  uid: string;
  resourceVersion: string;
  controller: OwnerReference | undefined;
  workload: OwnerReference | undefined;
  node: string | undefined;
  rule: string | undefined;
  /** It is only planned, even where the cluster applies. */
  isTrial: boolean;
  verdict: V;
  recheck: Recheck | undefined;
}

/** An object that stays is only its reason code, so that memory follows the litter. */
export type Judgement = JudgedObject | string;
