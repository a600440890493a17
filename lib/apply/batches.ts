import pLimit from 'p-limit';
import { Facts } from '../cluster/facts.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { describe } from '../plan/actions.ts';
import { decide } from '../plan/decide.ts';
import type { Candidate } from '../plan/decision.ts';
import type { ArchivedOutcome } from '../store/archive-format.ts';
import type { Archive, RecordOutcomes, Snapshot } from '../store/archive.ts';
import type { Manifests } from '../store/manifests.ts';
import { notCopied, readContents } from './namespace-copy.ts';

const MOST_IN_A_BATCH = 500;
const MOST_BYTES_IN_A_BATCH = 8 * 1024 * 1024;
const READS_AT_ONCE = 16;

/** Where a sweep saves what it changes. */
export interface Archiving {
  archive: Archive;
  manifests: Manifests;
  reader: ClusterReader;
  savesSecrets: boolean;
}

/** True for a Namespace that gets an undo copy. It is saved alone, just before its write, so that the copy is fresh. */
export function hasContentsToCopy({ undo, holdings }: Candidate): boolean {
  return undo?.isCopied === true && holdings !== undefined;
}

interface SavedBatch {
  record: RecordOutcomes;
  /** By uid. Until its write has ended, an object's outcome is that it was left. */
  outcomes: Map<string, ArchivedOutcome>;
  unsettled: number;
}

/** Archives candidates in batches, each when the first of its members is due, and then what became of them. */
export class Batches {
  readonly #archiving: Archiving;
  readonly #upcoming: () => readonly Candidate[];
  readonly #oneAtATime = pLimit(1);
  /** A candidate's batch, or why it has none. */
  readonly #states = new Map<Candidate, SavedBatch | 'gone' | 'changed' | 'left'>();
  readonly #unrecorded = new Set<SavedBatch>();
  #failedSave: Promise<never> | undefined;

  constructor(archiving: Archiving, upcoming: () => readonly Candidate[]) {
    this.#archiving = archiving;
    this.#upcoming = upcoming;
  }

  /** Resolves once the manifest is stored durably, or that version of the object is known to be there no more. */
  async save(candidate: Candidate): Promise<'saved' | 'gone' | 'changed'> {
    if (!this.#states.has(candidate)) await this.#oneAtATime(() => this.#failedSave ?? this.#saveFrom(candidate));
    const state = this.#states.get(candidate);
    return typeof state === 'object' ? 'saved' : state === 'gone' ? state : 'changed';
  }

  /** The last outcome of a batch records them all. */
  async settle(candidate: Candidate, { outcome, detail, unconfirmed, accepted }: ArchivedOutcome): Promise<void> {
    const batch = this.#states.get(candidate);
    if (typeof batch !== 'object') {
      this.#states.set(candidate, 'left');
      return;
    }
    batch.outcomes.set(candidate.uid, { outcome, detail, unconfirmed, accepted });
    if (--batch.unsettled === 0) await this.#record(batch);
  }

  /** Records the batches of which some members never had a turn. */
  async close(): Promise<void> {
    await this.#oneAtATime(() => Promise.all([...this.#unrecorded].map((batch) => this.#record(batch))));
  }

  #record(batch: SavedBatch): Promise<void> {
    this.#unrecorded.delete(batch);
    return batch.record(batch.outcomes);
  }

  async #saveFrom(first: Candidate): Promise<void> {
    if (this.#states.has(first)) return;
    const members = await this.#gather(first);
    if (members.size === 0) return;
    const saving = this.#archiving.archive.save(
      [...members].map(([candidate, snapshot]) => ({ ...snapshot, ...describe(candidate) })),
    );
    const record = await saving.catch((error: unknown) => (this.#failedSave = Promise.reject(error)));
    const outcomes = new Map(
      [...members.keys()].map(({ uid }): [string, ArchivedOutcome] => [uid, { outcome: 'deferred' }]),
    );
    const batch = { record, outcomes, unsettled: members.size };
    this.#unrecorded.add(batch);
    for (const candidate of members.keys()) this.#states.set(candidate, batch);
  }

  /** `first` and those that follow it. One that follows and cannot be read waits for a batch of its own. */
  async #gather(first: Candidate): Promise<Map<Candidate, Snapshot>> {
    const members = new Map<Candidate, Snapshot>();
    let bytes = 0;
    const add = async (candidate: Candidate): Promise<void> => {
      const snapshot = await this.#snapshotOf(candidate);
      if (typeof snapshot === 'string') return void this.#states.set(candidate, snapshot);
      bytes += snapshot.manifest.bytes + (snapshot.undoCopy?.bytes ?? 0);
      return void members.set(candidate, snapshot);
    };
    await add(first);
    if (hasContentsToCopy(first)) return members;
    const following = this.#upcoming()
      .filter((candidate) => candidate !== first && !this.#states.has(candidate) && !hasContentsToCopy(candidate))
      .slice(0, MOST_IN_A_BATCH - 1);
    const hasRoom = (): boolean => bytes < MOST_BYTES_IN_A_BATCH;
    while (following.length > 0 && hasRoom()) {
      const reads = await Promise.allSettled(following.splice(0, READS_AT_ONCE).map(add));
      if (reads.some(({ status }) => status === 'rejected')) break;
    }
    return members;
  }

  async #snapshotOf(candidate: Candidate): Promise<Snapshot | 'gone' | 'changed'> {
    const { manifests, reader, savesSecrets } = this.#archiving;
    if (!hasContentsToCopy(candidate)) return manifests.of(candidate, candidate.undo?.isCopied ? [] : undefined);
    const contents: string[] = [];
    try {
      // The Namespace may have got objects of another kind since the plan.
      const { holdings, errors } = await decide(candidate.cases, new Facts(0));
      if (errors.length > 0) throw errors[0];
      if (!holdings) return 'changed';
      await readContents(reader, candidate.name, holdings, savesSecrets, (json) => contents.push(json));
      return await manifests.of(candidate, contents);
    } catch (error) {
      throw notCopied(candidate.name, error);
    }
  }
}
