import type { Guard } from '../collectors/verdict.ts';
import type { Question } from './protection.ts';

export function mirrorPod({ object }: Question): Guard[] {
  return object.isMirror ? [{ reason: 'MirrorPod', message: 'its kubelet would create it again' }] : [];
}
