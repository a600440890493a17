import type { Guard } from '../collectors/verdict.ts';
import { isKind, PODS } from '../kube/objects/resources.ts';
import type { Question } from './protection.ts';

/** A scale-down finds the claims to delete through their pod. While the pod is missing, it leaves them for good. */
export async function leftToStatefulSet({ object, evidence }: Question): Promise<Guard[]> {
  if (!isKind(object.resource, PODS) || object.deletionTimestamp !== undefined) return [];
  const [controller] = await evidence.controllers();
  if (typeof controller?.owner !== 'object' || !controller.owner.deletesClaims) return [];
  const message = 'its StatefulSet has whenScaled: Delete, and a scale-down without the pod would leak its claims';
  return [{ reason: 'LeftToStatefulSet', message }];
}
