import { matchesAny } from '../base/match.ts';
import type { ClusterObject } from '../cluster/object.ts';
import type { Guard } from '../collectors/verdict.ts';
import { isKind, NAMESPACES } from '../kube/objects/resources.ts';
import type { Question } from './protection.ts';

const SYSTEM_NAMESPACES = ['default', 'kube-*'];

export async function systemNamespace({ object, evidence }: Question): Promise<Guard[]> {
  const going = isSystem(object) ? [object] : (await evidence.along()).filter(isSystem);
  return going.map(({ name }) => ({ reason: 'SystemNamespace', message: `Namespace ${name} belongs to Kubernetes` }));
}

function isSystem({ resource, name }: ClusterObject): boolean {
  return isKind(resource, NAMESPACES) && matchesAny(SYSTEM_NAMESPACES, name);
}
