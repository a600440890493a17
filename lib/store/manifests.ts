import { Shortlist } from '../base/turns.ts';
import type { Queued } from '../base/turns.ts';
import { objectSchema } from '../kube/objects/meta.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { findByName } from '../kube/reads.ts';
import type { Snapshot } from './archive.ts';
import { Manifest } from './manifest.ts';
import { archivedForm, redact } from './redact.ts';
import type { Saving } from './saving.ts';
import { savedForm, savedJson, undoCopyOf } from './undo-copy.ts';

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
  readonly #saving: Saving;
  readonly #held: Shortlist<Version & { manifest: Manifest }>;
  #packedBytes = 0;
  #waitingBytes = 0;

  /** `most` is how many changes a run may make. */
  constructor(reader: ClusterReader, saving: Saving, most: number) {
    this.#reader = reader;
    this.#saving = saving;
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

  /**
   * What to save of the very version that was judged, or what became of that version. It is held no longer. With `contents`,
   * which are saved objects as JSON, it gets an undo copy that holds those too.
   */
  async of(version: Version, contents?: readonly string[]): Promise<Snapshot | 'gone' | 'changed'> {
    const { resource, uid, resourceVersion } = version;
    const held = this.#held.remove(uid);
    if (held?.resourceVersion === resourceVersion && !contents) return { manifest: held.manifest };
    const form = contents ? 'whole' : archivedForm(resource, this.#saving);
    const raw = await findByName(this.#reader, resource, version, form);
    if (raw === undefined) return 'gone';
    const found = objectSchema.safeParse(raw).data?.metadata;
    if (found?.uid !== uid || found.resourceVersion !== resourceVersion) return 'changed';
    const copied = savedForm(resource, this.#saving.savesSecrets);
    const undoCopy = contents && undoCopyOf([savedJson(resource, raw, copied), ...contents]);
    return { manifest: this.#pack(version, raw), undoCopy };
  }

  #pack({ resource }: Version, raw: unknown): Manifest {
    const { object, redacted } = redact(resource, raw, this.#saving);
    return new Manifest(JSON.stringify(object), redacted);
  }
}
