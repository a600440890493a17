import { waitFor } from '../wait.ts';
import type { Etcd, Operation } from './etcd.ts';
import { RESOURCES } from './kinds.ts';

const { Namespace, Lease, ConfigMap, Role, RoleBinding, ClusterRole, ClusterRoleBinding } = RESOURCES;

const SYSTEM_NAMESPACES = ['default', 'kube-node-lease', 'kube-public', 'kube-system'];
const SHARED_WITH_THE_SERVER = [Namespace, ConfigMap, Lease, Role, RoleBinding, ClusterRole, ClusterRoleBinding];
const ONLY_OURS = Object.values(RESOURCES).filter((resource) => !SHARED_WITH_THE_SERVER.includes(resource));

/** Notes what a new server holds, and gives a function that returns it to that state. */
export async function prepareReset(etcd: Etcd): Promise<() => Promise<void>> {
  const namespaces = await waitFor('the system namespaces', async () => {
    const found = await etcd.read(Namespace.prefix);
    return SYSTEM_NAMESPACES.every((name) => found.has(Namespace.prefix + name)) && found;
  });
  const sharedKeys = async () => {
    const ranges = await Promise.all(SHARED_WITH_THE_SERVER.map(({ prefix }) => etcd.read(prefix, { keysOnly: true })));
    return ranges.flatMap((range) => [...range.keys()]);
  };
  const original = new Set(await sharedKeys());

  return async () => {
    const added = (await sharedKeys()).filter((key) => !original.has(key));
    const operations: Operation[] = [
      ...ONLY_OURS.map(({ prefix }) => ({ deleteUnder: prefix })),
      ...added.map((key) => ({ delete: key })),
      // A test may have marked one of them.
      ...[...namespaces].map(([put, value]) => ({ put, value })),
    ];
    await etcd.write(operations);
  };
}
