import type { Guard } from '../collectors/verdict.ts';
import { isKind, PODS } from '../kube/objects/resources.ts';
import type { Question } from './protection.ts';
import { stateOf } from './subject.ts';

/** Whatever applies the manifest of a finished Job, pipeline run or bare pod would run it again once it is gone. */
export async function managed({ object, options, evidence }: Question): Promise<Guard[]> {
  const { resource, deployer, deletionTimestamp } = object;
  if (deployer === undefined || options.deleteManaged || deletionTimestamp !== undefined) return [];
  if (isKind(resource, PODS) && (await stateOf(object, evidence))?.phase !== 'Succeeded') return [];
  const message = `it has ${deployer}, so what deployed it may create it again, and it would run again`;
  return [{ reason: 'Managed', message }];
}
