import { namespace } from '../fixtures/cluster.ts';
import { waitFor } from '../wait.ts';
import type { Api } from './api.ts';
import type { Etcd } from './etcd.ts';
import { idOf, kindOf, objectPath, resourceOf, type KubeObject } from './kinds.ts';

/** Stores objects as they are, replacing any of the same name, with whichever Namespaces they need. */
export async function seed(api: Api, etcd: Etcd, objects: KubeObject[]): Promise<void> {
  const present = new Set(await api.names('Namespace'));
  const needed = new Set(objects.flatMap(({ metadata }) => metadata.namespace ?? []));
  const missing = [...needed].filter((name) => !present.has(name)).map((name) => namespace(name));
  // A transaction may not write a key twice: the last object of a name wins.
  const byKey = new Map(
    [...missing, ...objects].map((object) => [resourceOf(kindOf(object)).prefix + idOf(object), object]),
  );
  await etcd.write([...byKey].map(([put, object]) => ({ put, value: JSON.stringify(object) })));

  // The server's caches follow etcd in order, so the last object of each kind stands for the rest.
  for (const [kind, object] of new Map([...byKey.values()].map((each) => [kindOf(each), each]))) {
    const path = objectPath(kind, idOf(object));
    const stored = await api.send('GET', path);
    await waitFor(`${path} to be served`, async () => {
      const { status, body } = await api.request<KubeObject>('GET', `${path}?resourceVersion=0`);
      return status === 200 && Number(body.metadata.resourceVersion) >= Number(stored.metadata.resourceVersion);
    });
  }
}
