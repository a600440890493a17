import { getOrAdd } from '../../base/collections.ts';
import { SECOND } from '../../base/duration.ts';
import { objectSchema } from '../../kube/objects/meta.ts';
import type { KubeObject } from '../../kube/objects/meta.ts';
import { Newest } from '../newest.ts';
import type { Summary } from '../peers.ts';
import { isSettled, recordOf } from './record.ts';
import type { HelmRecord } from './record.ts';

/** The revisions on which a whole release turns. */
interface Landmarks {
  /** An operation that no deployed revision has followed. Helm leaves an interrupted one pending for good. */
  pending: { revision: number; status: string } | undefined;
  /** The last that was deployed before the one that is. */
  rollbackTarget: number | undefined;
}

/** One release's history. Of each record it holds two numbers, and its status where that is not the usual one. */
export class Release {
  /** In seconds, since a small whole number takes no memory of its own. */
  readonly #created = new Map<number, number>();
  readonly #notSuperseded = new Map<number, string>();
  #landmarks: Landmarks | undefined;

  /** Without a status, the record is gone. */
  set(revision: number, created: number, status: string | undefined): void {
    this.#landmarks = undefined;
    if (status === undefined) this.#created.delete(revision);
    else this.#created.set(revision, Math.ceil(created / SECOND));
    if (status === undefined || status === 'superseded') this.#notSuperseded.delete(revision);
    else this.#notSuperseded.set(revision, status);
  }

  get landmarks(): Landmarks {
    return (this.#landmarks ??= this.#findLandmarks());
  }

  /** When the next revision was created. Where that record is gone, a later one stands in, which only makes this wait longer. */
  replacedAt(revision: number): number | undefined {
    let next = revision + 1;
    if (!this.#created.has(next)) {
      next = Infinity;
      for (const other of this.#created.keys()) if (other > revision) next = Math.min(next, other);
    }
    const seconds = this.#created.get(next);
    return seconds === undefined ? undefined : seconds * SECOND;
  }

  #findLandmarks(): Landmarks {
    const newestFirst = [...this.#notSuperseded].toSorted(([a], [b]) => b - a);
    const [deployed = Infinity] = newestFirst.find(([, status]) => status === 'deployed') ?? [];
    const [revision, status] = newestFirst.find(([, each]) => each === 'deployed' || !isSettled(each)) ?? [];
    let rollbackTarget: number | undefined;
    for (const each of this.#created.keys())
      if (each < deployed && each > (rollbackTarget ?? 0) && !this.#notSuperseded.has(each)) rollbackTarget = each;
    const isPending = revision !== undefined && status !== undefined && !isSettled(status);
    return { pending: isPending ? { revision, status } : undefined, rollbackTarget };
  }
}

/** What is known of all releases. */
export class Releases implements Summary<KubeObject> {
  readonly newest: Newest;
  readonly #byGroup = new Map<string, Release>();

  constructor(keep: number) {
    this.newest = new Newest(keep);
  }

  of({ group }: HelmRecord): Release {
    return getOrAdd(this.#byGroup, group, () => new Release());
  }

  set(uid: string, object: KubeObject | undefined, raw: unknown): void {
    // The last state of a record that is gone still says which one it was.
    const metadata = (object ?? objectSchema.safeParse(raw).data)?.metadata;
    const record = metadata && recordOf(metadata);
    this.newest.set(uid, object && record);
    if (record) this.of(record).set(record.rank, metadata.creationTimestamp, object && record.status);
  }
}
