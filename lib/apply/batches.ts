import pLimit from 'p-limit';
import { describe } from '../plan/actions.ts';
import type { Candidate } from '../plan/decision.ts';
import type { ArchivedOutcome } from '../store/archive-format.ts';
import type { Archive, RecordOutcomes } from '../store/archive.ts';
import { Manifest } from '../store/manifest.ts';
import type { Manifests } from '../store/manifests.ts';

const MOST_IN_A_BATCH = 500;
const MOST_BYTES_IN_A_BATCH = 8 * 1024 * 1024;
const READS_AT_ONCE = 16;

interface Batch {
  record: RecordOutcomes;
  /** By uid. Until its write has ended, an object's outcome is that it was left. */
  outcomes: Map<string, ArchivedOutcome>;
  unsettled: number;
}

/** Archives candidates in batches, each when the first of its members is due, and then what became of them. */
export class Batches {
  readonly #archive: Archive;
  readonly #manifests: Manifests;
  readonly #upcoming: () => readonly Candidate[];
  readonly #oneAtATime = pLimit(1);
  /** A candidate's batch, or why it has none. */
  readonly #states = new Map<Candidate, Batch | 'gone' | 'changed' | 'left'>();
  readonly #unrecorded = new Set<Batch>();
  #failedSave: Promise<never> | undefined;

  constructor(archive: Archive, manifests: Manifests, upcoming: () => readonly Candidate[]) {
    this.#archive = archive;
    this.#manifests = manifests;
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

  #record(batch: Batch): Promise<void> {
    this.#unrecorded.delete(batch);
    return batch.record(batch.outcomes);
  }

  async #saveFrom(first: Candidate): Promise<void> {
    if (this.#states.has(first)) return;
    const members = await this.#gather(first);
    if (members.size === 0) return;
    const saving = this.#archive.save(
      [...members].map(([candidate, manifest]) => ({ manifest, ...describe(candidate) })),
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
  async #gather(first: Candidate): Promise<Map<Candidate, Manifest>> {
    const members = new Map<Candidate, Manifest>();
    const isFull = (): boolean =>
      [...members.values()].reduce((sum, { bytes }) => sum + bytes, 0) >= MOST_BYTES_IN_A_BATCH;
    const add = async (candidate: Candidate): Promise<void> => {
      const manifest = await this.#manifests.of(candidate);
      if (manifest instanceof Manifest) members.set(candidate, manifest);
      else this.#states.set(candidate, manifest);
    };
    await add(first);
    const following = this.#upcoming()
      .filter((candidate) => candidate !== first && !this.#states.has(candidate))
      .slice(0, MOST_IN_A_BATCH - 1);
    while (following.length > 0 && !isFull()) {
      const reads = await Promise.allSettled(following.splice(0, READS_AT_ONCE).map(add));
      if (reads.some(({ status }) => status === 'rejected')) break;
    }
    return members;
  }
}
