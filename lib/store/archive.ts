import { randomBytes } from 'node:crypto';
import zlib from 'node:zlib';
import { discard } from '../base/discard.ts';
import { Failure } from '../base/errors.ts';
import { sha256Of } from '../base/sha256.ts';
import type { ClusterIdentity } from '../contract/cluster.ts';
import { ARCHIVE_FOLDER, BATCH_SUFFIX, OUTCOMES_SUFFIX } from './archive-format.ts';
import type { ArchivedOutcome, ArchiveEntry, BatchCounts, BatchHeader, BatchOutcomes } from './archive-format.ts';
import { groupsOf, traitsOf } from './counts.ts';
import { clusterKey, dayOf } from './keys.ts';
import type { Manifest } from './manifest.ts';
import type { Store } from './store.ts';
import { undoKeyOf } from './undo-copy.ts';

/** One object's manifest for the archive, and its undo copy if it has one apart from that. */
export interface Snapshot {
  manifest: Manifest;
  undoCopy?: Manifest | undefined;
}

export type Archivable = Omit<ArchiveEntry, 'manifest' | 'redacted' | 'copy'> & Snapshot;

/** Takes the outcomes of a batch, by uid. */
export type RecordOutcomes = (outcomes: ReadonlyMap<string, ArchivedOutcome>) => Promise<void>;

/** Writes one cluster's share of one run. */
export class Archive {
  readonly #store: Store;
  readonly #runId: string;
  readonly #cluster: BatchHeader['cluster'];
  readonly #policyDigest: string | undefined;
  /** A worker that is invoked twice must not overwrite what its first attempt saved. */
  readonly #attempt = randomBytes(4).toString('hex');
  #batches = 0;

  constructor(store: Store, runId: string, { name, arn }: ClusterIdentity, policyDigest?: string) {
    this.#store = store;
    this.#runId = runId;
    this.#cluster = { name, arn };
    this.#policyDigest = policyDigest;
  }

  /** Saves the undo copies and then the manifests, durably. Resolves to the function that records their outcomes. */
  async save(items: readonly Archivable[]): Promise<RecordOutcomes> {
    const header: BatchHeader = {
      schemaVersion: 1,
      runId: this.#runId,
      savedAt: new Date().toISOString(),
      cluster: this.#cluster,
      policyDigest: this.#policyDigest,
    };
    const batch = `${this.#attempt}-${String(++this.#batches).padStart(4, '0')}`;
    const key = `${ARCHIVE_FOLDER}${dayOf(header.savedAt)}/${this.#runId}/${clusterKey(this.#cluster)}/${batch}`;
    try {
      const copies = items.flatMap(({ undoCopy }) => undoCopy ?? []);
      if (copies.length > 0)
        await this.#store.write(
          undoKeyOf(key + BATCH_SUFFIX),
          pack(
            header,
            copies.map((copy) => copy.json()),
          ),
        );
      await this.#store.write(key + BATCH_SUFFIX, pack(header, items.map(lineFor)));
    } catch (error) {
      throw Failure.within('manifests could not be archived, so their objects were left', error);
    }
    const members = new Map(items.map((item) => [item.uid, traitsOf(item)]));
    return async (outcomes) => {
      const recorded: BatchOutcomes & { counts: BatchCounts } = {
        schemaVersion: 1,
        outcomes: Object.fromEntries(outcomes),
        counts: { savedAt: header.savedAt, cluster: header.cluster, groups: groupsOf(members, outcomes) },
      };
      await this.#store.write(key + OUTCOMES_SUFFIX, JSON.stringify(recorded)).catch((error: unknown) => {
        throw Failure.within('outcomes could not be archived, so history will show them as unknown', error);
      });
    };
  }
}

/** Synchronous, so that however many clusters save together, only one batch is unpacked at a time. */
function pack(header: BatchHeader, lines: readonly string[]): Buffer {
  const text = Buffer.from([JSON.stringify(header), ...lines, ''].join('\n'));
  const packed = zlib.gzipSync(text);
  discard(text);
  return packed;
}

function lineFor({ manifest, undoCopy, ...action }: Archivable): string {
  const json = manifest.json();
  const own = action.undo === undefined || action.undo === 'none' ? undefined : { sha256: sha256Of(json) };
  const copy = undoCopy ? ({ sha256: sha256Of(undoCopy.json()), isApart: true } as const) : own;
  const entry: Omit<ArchiveEntry, 'manifest'> = { ...action, copy, redacted: manifest.redacted };
  // The manifest is JSON already, and parsing it only to print it again would double the cost.
  return `${JSON.stringify(entry).slice(0, -1)},"manifest":${json}}`;
}
