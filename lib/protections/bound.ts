import { titleOf } from '../cluster/object.ts';
import type { ClusterObject } from '../cluster/object.ts';
import type { State } from '../cluster/state.ts';
import type { Guard } from '../collectors/verdict.ts';
import { isKind, VOLUMES } from '../kube/objects/resources.ts';
import type { Question } from './protection.ts';
import { stateOf } from './subject.ts';

/** A volume stays while its claim does. */
export async function bound({ object, evidence }: Question): Promise<Guard[]> {
  if (isVolume(object) && isBound(await stateOf(object, evidence)))
    return [{ reason: 'Bound', message: 'it is bound to a claim' }];

  const along = await evidence.along();
  for (const volume of along.filter(isVolume)) {
    const state = await evidence.stateOf(volume);
    if (isBound(state) && along.every(({ uid }) => uid !== state?.claim?.uid))
      return [{ reason: 'Bound', message: `${titleOf(volume)} would go with it, and is bound to a claim` }];
  }
  return [];
}

function isVolume({ resource }: ClusterObject): boolean {
  return isKind(resource, VOLUMES);
}

/** Binding writes the reference first, and the phase after it. */
function isBound(state: State | undefined): boolean {
  return (
    state?.phase === 'Bound' || (state?.claim !== undefined && !['Released', 'Failed'].includes(state.phase ?? ''))
  );
}
