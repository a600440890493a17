import { randomUUID } from 'node:crypto';
import { waitFor } from '../wait.ts';
import type { Api } from './api.ts';
import { RBAC } from './kinds.ts';

export interface Rule {
  apiGroups: string[];
  resources: string[];
  verbs: string[];
  resourceNames?: string[];
}

/** Gives a group rights, everywhere or in one existing namespace, and waits until they are in force. */
export async function grant(api: Api, group: string, rules: Rule[], namespace?: string): Promise<void> {
  const name = `grant-${randomUUID()}`;
  const kind = namespace ? 'Role' : 'ClusterRole';
  const metadata = { name, namespace };
  // A right that nothing else gives shows when this very role has reached the authorizer.
  const marker = { apiGroups: [''], resources: [name], verbs: ['get'] };
  await api.create({ apiVersion: RBAC, kind, metadata, rules: [...rules, marker] });
  const subjects = [{ kind: 'Group', name: group }];
  await api.create({ apiVersion: RBAC, kind: `${kind}Binding`, metadata, roleRef: { kind, name }, subjects });

  const body = { spec: { groups: [group], resourceAttributes: { namespace, resource: name, verb: 'get' } } };
  await waitFor(`the rights of ${group}`, async () => {
    const review = await api.send('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { body });
    return review.status?.allowed === true;
  });
}

/** What the protections read before a pod goes. */
export const PROTECTING_READS: Rule = {
  apiGroups: ['', 'apps', 'batch'],
  resources: 'pods persistentvolumeclaims replicasets deployments statefulsets daemonsets jobs cronjobs'.split(' '),
  verbs: ['get', 'list'],
};
