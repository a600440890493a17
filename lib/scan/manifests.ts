import type { Settings } from '../config/schema.ts';
import { objectSchema } from '../kube/objects/meta.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { findByName } from '../kube/reads.ts';
import { Manifest } from '../store/manifest.ts';
import { byAge, inOrder } from './candidate.ts';
import type { Candidate } from './candidate.ts';
import { archivedForm, redact } from './redact.ts';

/** For packed manifests, and as much again for objects whose verdict is still to come. */
const MOST_BYTES = 32 * 1024 * 1024;

/**
 * The manifests of the candidates that a run will probably change, held from their page until they are archived. It only
 * saves requests: one that was not held is read again.
 */
export class Manifests {
  readonly #reader: ClusterReader;
  readonly #redacts: boolean;
  readonly #most: number;
  readonly #held = new Map<string, { candidate: Candidate; manifest: Manifest }>();
  /** For each collector and namespace, the oldest candidate that is known to be over the cap. */
  readonly #cutoffs = new Map<string, Candidate>();
  #packedBytes = 0;
  #waitingBytes = 0;

  constructor(reader: ClusterReader, { archive, limits: { maxChanges } }: Settings) {
    this.#reader = reader;
    this.#redacts = archive.redact;
    this.#most = maxChanges === 'disabled' ? Infinity : maxChanges;
  }

  /** What it holds in memory. */
  get bytes(): number {
    return this.#packedBytes + this.#waitingBytes;
  }

  hold(raw: unknown): (() => unknown) | undefined {
    if (this.#waitingBytes > MOST_BYTES) return undefined;
    const json = JSON.stringify(raw);
    this.#waitingBytes += json.length;
    return (): unknown => JSON.parse(json);
  }

  offer(candidate: Candidate, raw: () => unknown): void {
    const cutoff = this.#cutoffs.get(queueOf(candidate));
    if (this.#packedBytes > MOST_BYTES || (cutoff && byAge(candidate, cutoff) >= 0)) return;
    const manifest = this.#pack(candidate, raw());
    this.#held.set(candidate.uid, { candidate, manifest });
    this.#packedBytes += manifest.packedBytes;
    if (this.#held.size > 2 * this.#most) this.#dropOverCap();
  }

  /** The manifest of the very version that was judged, or what became of that version. It is held no longer. */
  async of(candidate: Candidate): Promise<Manifest | 'gone' | 'changed'> {
    const { resource, uid, resourceVersion } = candidate;
    const held = this.#held.get(uid);
    this.#held.delete(uid);
    if (held?.candidate.resourceVersion === resourceVersion) return held.manifest;
    const raw = await findByName(this.#reader, resource, candidate, archivedForm(resource, this.#redacts));
    if (raw === undefined) return 'gone';
    const found = objectSchema.safeParse(raw).data?.metadata;
    return found?.uid === uid && found.resourceVersion === resourceVersion ? this.#pack(candidate, raw) : 'changed';
  }

  #pack({ resource }: Candidate, raw: unknown): Manifest {
    return new Manifest(redact(resource, raw, this.#redacts));
  }

  /** More candidates can only push one further back, so what is over the cap now stays over it. */
  #dropOverCap(): void {
    const overCap = inOrder([...this.#held.values()].map(({ candidate }) => candidate)).slice(this.#most);
    for (const candidate of overCap.toReversed()) {
      this.#packedBytes -= this.#held.get(candidate.uid)?.manifest.packedBytes ?? 0;
      this.#held.delete(candidate.uid);
      this.#cutoffs.set(queueOf(candidate), candidate);
    }
  }
}

function queueOf({ collector, namespace }: Candidate): string {
  return `${collector}/${namespace}`;
}
