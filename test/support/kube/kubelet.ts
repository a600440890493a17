import { node, type NodeOptions } from '../fixtures/cluster.ts';
import { condition } from '../fixtures/object.ts';
import { ago, type Age } from '../fixtures/time.ts';
import { waitFor } from '../wait.ts';
import type { Api } from './api.ts';
import { collectionPath, idOf, objectPath, type KubeObject } from './kinds.ts';

interface Ending {
  /** When the pod ended. Default: 3 hours ago, as in the fixtures. */
  ended?: Age;
}

/** Does what a scheduler and a kubelet would, through the API. An `id` is a pod's `namespace/name`. */
export class Kubelet {
  readonly #api: Api;

  constructor(api: Api) {
    this.#api = api;
  }

  /** Registers a Node, Ready by default, without the not-ready taint that the server gives a new one. */
  async addNode(name = 'node-1', options?: NodeOptions): Promise<void> {
    const wanted = node(name, options);
    await this.#api.create(wanted);
    await this.#api.patch('Node', name, { spec: { taints: wanted.spec?.taints ?? null } });
  }

  /** Waits until a namespace has `count` pods that no node has taken, and gives their ids. */
  pending(namespace: string, count: number): Promise<string[]> {
    const path = `${collectionPath('Pod', namespace)}?fieldSelector=status.phase=Pending,spec.nodeName=`;
    return waitFor(`${count} pending pods in ${namespace}`, async () => {
      const { items } = await this.#api.send<{ items: KubeObject[] }>('GET', path);
      return items.length >= count && items.map(idOf);
    });
  }

  async bind(id: string, nodeName = 'node-1'): Promise<void> {
    const body = { metadata: { name: id.split('/')[1] }, target: { kind: 'Node', name: nodeName } };
    await this.#api.send('POST', `${objectPath('Pod', id)}/binding`, { body });
  }

  /** Makes a pod Running and Ready. Like `exit` and `evict`, it first binds to `node-1` a pod that has no node. */
  run(id: string, { ready = true } = {}): Promise<void> {
    return this.#report(id, { phase: 'Running' }, ready, 0, { running: { startedAt: ago(0) } });
  }

  /** The pod has Succeeded where the code is 0, and Failed otherwise. */
  exit(id: string, exitCode: number, { ended = '3h' }: Ending = {}): Promise<void> {
    const [phase, reason] = exitCode === 0 ? ['Succeeded', 'Completed'] : ['Failed', 'Error'];
    const terminated = { exitCode, reason, startedAt: ago(ended), finishedAt: ago(ended) };
    return this.#report(id, { phase }, false, ended, { terminated });
  }

  evict(id: string, { ended = '3h' }: Ending = {}): Promise<void> {
    const status = { phase: 'Failed', reason: 'Evicted', message: 'The node was low on resource: memory.' };
    const terminated = { exitCode: 137, reason: 'Error', startedAt: ago(ended), finishedAt: ago(ended) };
    return this.#report(id, status, false, ended, { terminated });
  }

  /** Waits until somebody has deleted the pod, then confirms that it has stopped. Finalizers may still hold it. */
  async finishDeletion(id: string): Promise<void> {
    const { metadata } = await waitFor(`${id} to be deleted`, async () => {
      const pod = await this.#api.get('Pod', id);
      return pod.metadata.deletionTimestamp !== undefined && pod;
    });
    await this.#api.delete('Pod', id, { gracePeriodSeconds: 0, preconditions: { uid: metadata.uid } });
  }

  async #report(id: string, status: object, ready: boolean, since: Age, state: object): Promise<void> {
    const { spec } = await this.#api.get<{ spec: { nodeName?: string; containers: Container[] } }>('Pod', id);
    if (!spec.nodeName) await this.bind(id);
    const containerStatuses = spec.containers.map(({ name, image }) => ({ name, image, ready, state }));
    const conditions = [condition('Ready', ready ? 'True' : 'False', since)];
    const body = { status: { ...status, startTime: ago(since), conditions, containerStatuses } };
    await this.#api.patch('Pod', id, body, 'status');
  }
}

interface Container {
  name: string;
  image: string;
}
