import pLimit from 'p-limit';
import { Failure } from '../../base/errors.ts';
import type { Problem } from '../../base/problem.ts';
import { RESTORED_FROM } from '../../cluster/marks.ts';
import { objectSchema } from '../../kube/objects/meta.ts';
import type { Meta } from '../../kube/objects/meta.ts';
import {
  CLAIMS,
  groupOf,
  isKind,
  NAMESPACES,
  REVISIONS,
  SERVICE_ACCOUNTS,
  WORKLOAD_KINDS,
} from '../../kube/objects/resources.ts';
import type { Resource } from '../../kube/objects/resources.ts';
import type { ClusterReader } from '../../kube/reader.ts';
import type { RestoredBody } from '../../kube/request-body.ts';
import { bodyOf } from './body.ts';
import type { Lost, Saved } from './lost.ts';
import { prepareRevision } from './revision.ts';

const READS_AT_ONCE = 16;

/** What others refer to comes first, and what starts pods comes last. Any other kind goes in the place of `*`. */
const ORDER = [
  NAMESPACES.kind,
  SERVICE_ACCOUNTS.kind,
  'Secret',
  'ConfigMap',
  'PersistentVolume',
  CLAIMS.kind,
  'Role',
  'ClusterRole',
  '*',
  ...WORKLOAD_KINDS.map(({ kind }) => kind),
];

const CLAIM_NOTE =
  'its data does not come back. A volume that was retained binds to it again once its claimRef has no uid';

export interface Creation {
  resource: Resource;
  body: RestoredBody;
  saved: Saved;
}

/** What `restore` does with one object, or did. */
export type RestoreStep = Pick<Lost, 'kind' | 'namespace' | 'name' | 'uid'> & {
  /** What a person should know of it. */
  note?: string | undefined;
  warnings?: readonly Problem[];
} & (
    | { fate: 'create'; creation: Creation }
    | { fate: 'restored' }
    | { fate: 'leftOut'; lacksCopy: boolean }
    /** `isSame`: it is the object that was saved, or an earlier restore of it. */
    | { fate: 'exists'; isSame: boolean }
    | { fate: 'failed'; failure: unknown }
  );

/** Works out what to create and in which order, by the cluster as it now is. It only reads. */
export async function prepareSteps(reader: ClusterReader, lost: readonly Lost[]): Promise<RestoreStep[]> {
  const steps = await pLimit(READS_AT_ONCE).map(inOrder(lost), async (each): Promise<RestoreStep> => {
    const { kind, namespace, name, uid, note } = each;
    const step = { kind, namespace, name, uid, note };
    if ('whyNot' in each) return { ...step, fate: 'leftOut', note: each.whyNot, lacksCopy: each.lacksCopy ?? false };
    if ('failure' in each) return { ...step, fate: 'failed', failure: each.failure };
    return stepFor(reader, step, each.saved).catch((failure: unknown) => ({ ...step, fate: 'failed', failure }));
  });
  const failures = new Map(
    steps.filter(({ kind }) => kind === NAMESPACES.kind).map((step) => [step.name, failureInside(step)]),
  );
  return steps.map((step) => {
    const failure = step.fate === 'leftOut' ? undefined : failures.get(step.namespace ?? '');
    return failure ? { ...step, fate: 'failed', failure } : step;
  });
}

/** Why nothing can come back into a Namespace. What one that is terminating still holds is not "there already". */
function failureInside(namespace: RestoreStep): Failure | undefined {
  if (namespace.fate === 'failed') return new Failure('its Namespace cannot come back');
  if (!isNamespaceOfOthers(namespace)) return undefined;
  return new Failure('another Namespace has that name now', {
    hint: 'It may be for someone else, so nothing is put in it. If it is yours, delete it and run this again.',
  });
}

export function isNamespaceOfOthers(step: RestoreStep): boolean {
  return step.kind === NAMESPACES.kind && step.fate === 'exists' && !step.isSame;
}

async function stepFor(reader: ClusterReader, step: Omit<RestoreStep, 'fate'>, saved: Saved): Promise<RestoreStep> {
  const resource = await servedKind(reader, step.kind, saved);
  const present = await readPresent(reader, resource, step);
  if (present?.deletionTimestamp !== undefined)
    throw new Failure('it is still being deleted', { hint: 'Run this again once it is gone.' });
  // Kubernetes makes that account as soon as its Namespace is there, without what the user added to it.
  if (present && !(isDefaultAccount(resource, step) && !isSameAs(present, step.uid)))
    return { ...step, fate: 'exists', isSame: isSameAs(present, step.uid) };
  if (isKind(resource, REVISIONS)) {
    const { body, images, warnings } = await prepareRevision(reader, saved.whole);
    const note = `it would run ${images.join(', ')}`;
    return { ...step, fate: 'create', creation: { resource, body, saved }, note, warnings };
  }
  const creation = { resource, body: bodyOf(resource, saved, reader.now), saved };
  return { ...step, fate: 'create', creation, note: isKind(resource, CLAIMS) ? CLAIM_NOTE : step.note };
}

export function isDefaultAccount(resource: Resource, { name }: Pick<RestoreStep, 'name'>): boolean {
  return isKind(resource, SERVICE_ACCOUNTS) && name === 'default';
}

export function isSameAs(present: Meta, formerUid: string): boolean {
  return present.uid === formerUid || present.annotations[RESTORED_FROM] === formerUid;
}

export async function readPresent(
  reader: ClusterReader,
  resource: Resource,
  { namespace, name }: Pick<RestoreStep, 'namespace' | 'name'>,
): Promise<Meta | undefined> {
  return objectSchema.safeParse(await reader.get(resource, { namespace, name }, 'metadata')).data?.metadata;
}

async function servedKind(reader: ClusterReader, kind: string, { apiVersion, metadata }: Saved): Promise<Resource> {
  const [group, version] = [groupOf(apiVersion), apiVersion.split('/').at(-1)];
  const resource = await reader.resolve(`${kind}.${version}.${group}`);
  if (resource && isKind(resource, { kind, group }) && resource.isNamespaced === (metadata.namespace !== undefined))
    return resource;
  throw new Failure(`the cluster does not serve ${kind} in ${apiVersion}`, {
    hint: 'Install the add-on that it belongs to, and run this again.',
  });
}

/** By `ORDER`, but with each owner before what it owns. */
function inOrder(lost: readonly Lost[]): Lost[] {
  const placeOf = ({ kind }: Lost): number => ORDER.indexOf(ORDER.includes(kind) ? kind : '*');
  const unplaced = new Map(lost.toSorted((a, b) => placeOf(a) - placeOf(b)).map((each) => [each.uid, each]));
  const ordered: Lost[] = [];
  const place = (uid: string): void => {
    const each = unplaced.get(uid);
    if (!each) return;
    unplaced.delete(uid);
    if ('saved' in each) for (const owner of each.saved.metadata.ownerReferences) place(owner.uid);
    ordered.push(each);
  };
  for (const uid of unplaced.keys()) place(uid);
  return ordered;
}
