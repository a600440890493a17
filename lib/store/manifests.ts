import { Shortlist } from '../base/turns.ts';
import type { Queued } from '../base/turns.ts';
import { objectSchema } from '../kube/objects/meta.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { findByName } from '../kube/reads.ts';
import { Manifest } from './manifest.ts';
import { archivedForm, redact } from './redact.ts';

/** For packed manifests, and as much again for objects whose verdict is still to come. */
const MOST_BYTES = 32 * 1024 * 1024;

/** One version of one object. */
type Version = Queued & { resource: Resource; resourceVersion: string };

/**
 * The manifests of the objects that a run will probably change, held from their page until they are archived. It only
 * saves requests: one that was not held is read again.
 */
export class Manifests {
  readonly #reader: ClusterReader;
  readonly #redacts: boolean;
  readonly #held: Shortlist<Version & { manifest: Manifest }>;
  #packedBytes = 0;
  #waitingBytes = 0;

  /** `most` is how many changes a run may make. */
  constructor(reader: ClusterReader, { redacts, most }: { redacts: boolean; most: number }) {
    this.#reader = reader;
    this.#redacts = redacts;
    this.#held = new Shortlist(most, ({ manifest }) => (this.#packedBytes -= manifest.packedBytes));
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

  offer(version: Version, raw: () => unknown): void {
    if (this.#packedBytes > MOST_BYTES || !this.#held.hasPlaceFor(version)) return;
    const manifest = this.#pack(version, raw());
    this.#packedBytes += manifest.packedBytes;
    this.#held.add(Object.assign(version, { manifest }));
  }

  /** The manifest of the very version that was judged, or what became of that version. It is held no longer. */
  async of(version: Version): Promise<Manifest | 'gone' | 'changed'> {
    const { resource, uid, resourceVersion } = version;
    const held = this.#held.remove(uid);
    if (held?.resourceVersion === resourceVersion) return held.manifest;
    const raw = await findByName(this.#reader, resource, version, archivedForm(resource, this.#redacts));
    if (raw === undefined) return 'gone';
    const found = objectSchema.safeParse(raw).data?.metadata;
    return found?.uid === uid && found.resourceVersion === resourceVersion ? this.#pack(version, raw) : 'changed';
  }

  #pack({ resource }: Version, raw: unknown): Manifest {
    return new Manifest(redact(resource, raw, this.#redacts));
  }
}
