import type * as z from 'zod';
import type { Problem } from '../base/problem.ts';
import type { Check } from '../contract/check.ts';
import type { Setting } from '../contract/setting.ts';
import type { Named } from '../kube/objects/meta.ts';
import type { Resource, Right } from '../kube/objects/resources.ts';
import type { ClusterReader } from '../kube/reader.ts';
import type { Reasons } from './reasons.ts';
import type { Scan } from './scan.ts';
import type { OptionKeys } from './section.ts';
import type { Keep, Verdict } from './verdict.ts';

/** All that kubesweep knows of one kind of litter. `S` is its section of the policy. */
export interface Collector<S = unknown> {
  settings: z.ZodType<S>;
  reasons: Reasons;
  /** Its litter in a few words, to follow "It takes". */
  takes: string;
  /** What it may change. */
  kinds: readonly Resource[];
  /** Set where it is only for those objects of its kinds that have these labels. */
  labelSelector?: string;
  /** Further kinds that it may delete, as its settings name them. The engine resolves them, and asks for their rights. */
  namedKinds?(settings: S): NamedKind[];
  /** An add-on's resource. A cluster that does not serve it has none of this litter, and needs none of these rights. */
  requires?: Resource;
  /** Patterns for the finalizers that it allows without being told to. */
  finalizers?: readonly string[];
  /** What it deletes gets no undo copy, since it must not read those objects whole. */
  hasNoUndo?: true;
  /** For one that is off by default: the cautious settings that `survey` tries, and what a newcomer should know of them. */
  suggestion?: { settings: Readonly<Record<string, string>>; note: string };

  /**
   * `possible` has an entry for each value that each key may take in the clusters that the rights are for. The keys of one
   * entry need not occur together, so ask about one key at a time.
   */
  rights(possible: readonly S[], serverVersion: string | undefined): Right[];
  /** Why these settings take nothing, whatever the object. Then nothing is read. With no version: in any cluster. */
  whyIdle?(settings: S, serverVersion: string | undefined): Keep | undefined;
  /** Reads what its rules need, and proposes what they say. False where the cluster has nothing for it to look at. */
  scan(scan: Scan, settings: S): Promise<boolean>;

  /** Faults of a section that its schema cannot see, since the code that finds them is loaded only when it is needed. */
  verify?(settings: S): Promise<{ path: readonly PropertyKey[]; message: string }[]>;
  /** Keys whose values can contradict each other, even from different layers. */
  conflict?: { keys: readonly string[]; find(settings: S): string | undefined };
  /** Valid settings that cannot do what their author meant. */
  advise?(settings: S, selectsNothing: (namespaces: readonly string[]) => boolean): string[];
  /** What one layer says that is valid, and dangerous or sure to be misread. Unlike `advise`, every run repeats it. */
  caution?(settings: S): Problem[];
  /** The protections in the lists of `beneath` that are lost where a later layer replaces those lists, giving `settings`. */
  lostProtections?(beneath: S, settings: S): Problem[];
  diagnose?(cluster: Examined, settings: S): Promise<Check[]>;
  explain?(object: Explained, settings: S): Promise<Background<S>>;
  /** For each reason, the settings that decide it: keys from the policy's root, whole sections, or the key of what `explain` shows as related. */
  decidedBy?: Readonly<Record<string, readonly string[]>>;
  /** The annotation that best protects one of its objects, where that is not the keep mark. */
  keepWith?: string;
}

export interface NamedKind {
  name: string;
  /** For an entry that has options of its own, and a name that reports give. */
  rule?: OptionKeys & { name: string };
  /** Its verdicts turn on other objects of the kind, so a long apply watches those. */
  isWatched?: true | undefined;
}

/** A cluster that `doctor` is looking at. */
export interface Examined {
  reader: ClusterReader;
  /** Whether it serves what the collector `requires`. */
  isInstalled: boolean;
  /** Whether a layer sets this key of the collector's section. */
  isSet: (key: string) => boolean;
  /** Scans with this collector alone. */
  judgeAll: () => Promise<{ decisions: (Named & { verdict: Verdict })[]; errors: unknown[] }>;
}

/** An object that `explain` was asked about. */
export interface Explained {
  reader: ClusterReader;
  address: Named;
  warn: (problem: Problem) => void;
}

/** What `explain` shows beside the verdict. */
export interface Background<S> {
  /** Settings that the cluster itself gives, and the section with those filled in. */
  inherited?: { origin: string; values: unknown; effective: S } | undefined;
  /** Settings that the object's owners give it. They take the place of the policy's. */
  overrides?: Setting[] | undefined;
  /** Another object that the verdict turns on. `key` is its field in the JSON. */
  related?: { key: string; values: Setting[] | undefined; ifAbsent: string };
}
