import { randomUUID } from 'node:crypto';
import { idOf, namespace, waitFor } from '../../test/support/index.ts';
import type { ControlPlane, Kind, KubeObject } from '../../test/support/index.ts';
import { kindOf, objectPath, resourceOf } from '../../test/support/kube/kinds.ts';

/** Pairs of a text in the mould and what replaces it. Both are of one length, so that the protobuf stays valid. */
export type Filling = readonly (readonly [string, string])[];

/**
 * An object as the API server stored it, from which copies are put straight into etcd. The API is too slow for tens of
 * thousands, and JSON in etcd would slow the server.
 */
export class Mould {
  readonly #plane: ControlPlane;
  readonly #object: KubeObject;
  readonly #stored: string;

  private constructor(plane: ControlPlane, object: KubeObject, stored: string) {
    this.#plane = plane;
    this.#object = object;
    this.#stored = stored;
  }

  static async of(plane: ControlPlane, object: KubeObject, status?: object): Promise<Mould> {
    const kind = kindOf(object);
    const { prefix } = resourceOf(kind);
    const home = object.metadata.namespace ?? '';
    await plane.seed([namespace(home)]);
    const created = await plane.create(object);
    const served = status ? await plane.patch(kind, idOf(object), { status }, 'status') : created;
    const stored = (await plane.etcd.read(`${prefix}${home}/`)).get(prefix + idOf(object));
    await plane.delete(kind, idOf(object), { gracePeriodSeconds: 0, propagationPolicy: 'Background' });
    await plane.etcd.write([{ delete: resourceOf('Namespace').prefix + home }]);
    if (!stored) throw new Error(`${kind} ${idOf(object)} is not in etcd`);
    return new Mould(plane, served, stored.toString('latin1'));
  }

  /** The size of a copy's JSON. */
  get bytes(): number {
    return JSON.stringify(this.#object).length;
  }

  /** The same with metadata that the API would refuse. It is stored as JSON, so it is for a few copies only. */
  with(metadata: Partial<KubeObject['metadata']>): Mould {
    const object = { ...this.#object, metadata: { ...this.#object.metadata, ...metadata, resourceVersion: undefined } };
    return new Mould(this.#plane, object, JSON.stringify(object));
  }

  /** Stores a copy with a new uid for each filling, and gives their ids once the server serves them. */
  async cast(fillings: readonly Filling[]): Promise<string[]> {
    const { kind } = this.#object;
    await this.#plane.etcd.write(this.#copies(fillings));
    const ids = fillings.map((filling) => fill(idOf(this.#object), filling));
    // The server's cache follows etcd in order.
    const last = `${objectPath(kind, ids.at(-1) ?? '')}?resourceVersion=0`;
    await waitFor(`${last} to be served`, async () => (await this.#plane.request('GET', last)).status === 200, 120_000);
    return ids;
  }

  *#copies(fillings: readonly Filling[]): Generator<{ put: string; value: Buffer }> {
    const { kind, metadata } = this.#object;
    for (const filling of fillings) {
      yield {
        put: resourceOf(kind).prefix + fill(idOf(this.#object), filling),
        value: Buffer.from(fill(this.#stored, [...filling, [metadata.uid ?? '', randomUUID()]]), 'latin1'),
      };
    }
  }
}

function fill(text: string, filling: Filling): string {
  return filling.reduce((filled, [slot, value]) => filled.replaceAll(slot, value), text);
}

/** The sorted ids of all objects of a kind, from etcd, which is quicker to ask than the API. */
export async function storedIds(plane: ControlPlane, kind: Kind): Promise<string[]> {
  const { prefix } = resourceOf(kind);
  const keys = (await plane.etcd.read(prefix, { keysOnly: true })).keys();
  return [...keys].map((key) => key.slice(prefix.length)).toSorted();
}

export function range(from: number, to: number): number[] {
  return Array.from({ length: to - from }, (_, at) => from + at);
}

export function namespaceOf(index: number): string {
  return `team-${String(index).padStart(4, '0')}`;
}
