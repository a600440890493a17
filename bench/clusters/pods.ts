import { createHash, randomBytes, randomInt } from 'node:crypto';
import { ago, deployment, node, replicaSet } from '../../test/support/index.ts';
import type { ControlPlane, KubeObject } from '../../test/support/index.ts';
import { namespaceOf, range, storedIds } from './mould.ts';
import type { Filling, Mould } from './mould.ts';
import { HASH, podMould, SLOT } from './pod-mould.ts';
import type { PodShape } from './pod-mould.ts';

export type PodKind = PodShape | 'stuck';

export interface Layout {
  namespaces: number;
  /** In each namespace, and at most 10. */
  deployments: number;
}

interface Owner {
  namespace: string;
  app: string;
  /** The ReplicaSet's. */
  uid: string;
}

/** Fills a cluster with Deployments, a ReplicaSet for each, and pods that are dealt out among those in turn. */
export class PodFactory {
  readonly #plane: ControlPlane;
  readonly #moulds: Record<PodKind, Mould>;
  readonly #owners: readonly Owner[];

  private constructor(plane: ControlPlane, moulds: Record<PodKind, Mould>, owners: readonly Owner[]) {
    this.#plane = plane;
    this.#moulds = moulds;
    this.#owners = owners;
  }

  static async create(plane: ControlPlane, { namespaces, deployments }: Layout): Promise<PodFactory> {
    const workloads = range(0, namespaces * deployments).map((at) =>
      workload(namespaceOf(at % namespaces), `webapp-${Math.floor(at / namespaces)}`),
    );
    await plane.seed([node('node-1'), ...workloads.map(({ objects }) => objects)]);
    const running = await podMould(plane, 'running');
    const moulds = {
      running,
      stuck: running.with({ deletionTimestamp: ago('1h'), deletionGracePeriodSeconds: 30 }),
      evicted: await podMould(plane, 'evicted'),
      huge: await podMould(plane, 'huge'),
    };
    return new PodFactory(
      plane,
      moulds,
      workloads.map(({ owner }) => owner),
    );
  }

  /** The size of such a pod's JSON. */
  bytesOf(kind: PodKind): number {
    return this.#moulds[kind].bytes;
  }

  /** Stores pods number `from` to `to` of a kind, and gives their sorted ids. */
  async add(kind: PodKind, from: number, to: number): Promise<string[]> {
    return (await this.#moulds[kind].cast(range(from, to).map((index) => this.#fillingOf(kind, index)))).toSorted();
  }

  remaining(): Promise<string[]> {
    return storedIds(this.#plane, 'Pod');
  }

  #fillingOf(kind: PodKind, index: number): Filling {
    const owner = this.#owners[index % this.#owners.length];
    if (!owner) throw new Error('There are no Deployments');
    // Litter lies among the running pods in etcd's order, as it does in life.
    const scatter = createHash('sha256').update(`${kind}${index}`).digest('hex').slice(0, 2);
    return [
      [SLOT.namespace, owner.namespace],
      [SLOT.app, owner.app],
      [SLOT.owner, owner.uid],
      [SLOT.suffix, scatter + kind.charAt(0) + index.toString(36).padStart(4, '0')],
      [SLOT.container, randomBytes(32).toString('hex')],
      [SLOT.address, [10, ...range(0, 3).map(() => randomInt(100, 255))].join('.')],
    ];
  }
}

/** Field managers are most of a real workload's metadata. */
const FIELDS = range(0, 60).map((at) => `spec.template.spec.containers.app.setting${at}`);

function workload(namespace: string, app: string): { owner: Owner; objects: KubeObject[] } {
  const writes = [{ manager: 'kube-controller-manager', at: '30d' as const, fields: FIELDS }];
  const controller = deployment(`${namespace}/${app}`, { writes });
  const current = replicaSet(`${namespace}/${app}-${HASH}`, { controller, writes });
  return { owner: { namespace, app, uid: current.metadata.uid }, objects: [controller, current] };
}
