import { listFew } from '../base/few.ts';
import { STORAGE_KINDS } from '../cluster/checked-kinds.ts';
import type { Evidence } from '../cluster/evidence.ts';
import { titleOf } from '../cluster/object.ts';
import type { ClusterObject } from '../cluster/object.ts';
import { RUN_KINDS } from '../cluster/runs.ts';
import { controllerOf, kindOf } from '../kube/objects/meta.ts';
import { CLAIMS, isAnyOf, isKind, PODS } from '../kube/objects/resources.ts';
import type { Obstacle, Question } from './protection.ts';

const HINT =
  'Data may be lost with it. Delete it by hand once the data is not needed, set deleteVolumes: true, or mark it kubesweep/keep.';

export async function volumes({ object, wanted, options, evidence }: Question): Promise<Obstacle[]> {
  if (options.deleteVolumes) return [];
  const lost: string[] = [];
  for (const each of await evidence.along())
    if (isStorage(each) && !(await isScratch(each, evidence))) lost.push(titleOf(each));
  if (!isStorage(object) && lost.length === 0) return [];
  const what = isStorage(object) ? 'it is storage' : `it would take storage with it (${listFew(lost)})`;
  const message = `${wanted.message}; but ${what}, and deleteVolumes is false`;
  return [{ blocks: true, reason: 'Volumes', message, hint: HINT }];
}

function isStorage({ resource }: ClusterObject): boolean {
  return isAnyOf(STORAGE_KINDS, resource);
}

/** A claim that was made to last only as long as its pod, or its pipeline run. */
async function isScratch(claim: ClusterObject, evidence: Evidence): Promise<boolean> {
  const controller = isKind(claim.resource, CLAIMS) ? controllerOf(claim) : undefined;
  if (!controller) return false;
  if (!isKind(kindOf(controller), PODS)) return isAnyOf(RUN_KINDS, kindOf(controller));
  const users = await evidence.usersOf(claim);
  return users.some(({ uid, ephemeralClaims }) => uid === controller.uid && ephemeralClaims.includes(claim.name));
}
