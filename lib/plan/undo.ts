import { groupBy, unique } from '../base/collections.ts';
import type { Problem } from '../base/problem.ts';
import type { Holding } from '../cluster/cascade.ts';
import { STORAGE_KINDS } from '../cluster/checked-kinds.ts';
import type { ClusterObject } from '../cluster/object.ts';
import { whyNotRestored } from '../cluster/restorable.ts';
import type { UndoLevel } from '../contract/undo.ts';
import { isAnyOf, isKind, NAMESPACES, REVISIONS, SECRETS } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import { makesCopies } from '../store/saving.ts';
import type { Saving } from '../store/saving.ts';

const FOR_COPIES = 'set KUBESWEEP_UNDO_KEY_ARN for a store in S3, or `archive.redact: false` for any other';

/** What keeps a deletion from being undone in full, and what would change that. */
const GAPS = {
  noStore: { why: 'there is no store', hint: 'Name one with --store.' },
  noStoreForCopies: { why: 'there is no store', hint: `Name one with --store, and ${FOR_COPIES}.` },
  noCopies: { why: 'this store gets no undo copies', hint: `To get them, ${FOR_COPIES}.` },
  secrets: { why: 'the data of Secrets is not saved', hint: 'To save it in undo copies, set `archive.secrets: true`.' },
  storage: {
    why: 'the data of a claim or volume is not saved',
    hint: 'Take a backup first, or leave deleteVolumes false.',
  },
  unchecked: { why: 'kinds that are unchecked are not saved', hint: 'To save them, take them out of `unchecked`.' },
  owned: { why: 'what it owns is not saved', hint: 'To save those objects, let the policy delete them first.' },
  revisions: { why: 'its Knative Revisions are not saved', hint: 'A restored Service starts again from its template.' },
  ownedNamespace: {
    why: 'a Namespace that goes along with its owner is not saved',
    hint: 'To save it, let the policy delete that Namespace first.',
  },
} as const;
type Gap = keyof typeof GAPS;

export interface Undo {
  level: UndoLevel;
  /** Empty where nothing could make it more. */
  gaps: readonly Gap[];
  /** It gets a copy under `undo/`. If not, the archive's own manifest is whole, or there is nothing to bring back. */
  isCopied: boolean;
}

export const NEVER_UNDONE: Undo = { level: 'none', gaps: [], isCopied: false };

/** A deletion, as far as it matters to undoing it. */
export interface Deletion {
  object: Pick<ClusterObject, 'resource' | 'name' | 'ownerReferences'>;
  along: readonly Pick<ClusterObject, 'resource' | 'namespace' | 'ownerReferences'>[];
  /** Of a Namespace. */
  holdings: readonly Pick<Holding, 'resource'>[] | undefined;
  hasUnchecked: boolean;
}

export function undoOf({ object, along, holdings, hasUnchecked }: Deletion, saving: Saving): Undo {
  const { resource } = object;
  if (whyNotRestored(resource, object)) return NEVER_UNDONE;
  const lack = lackFor(resource, saving);
  if (lack) return { level: 'none', gaps: [lack], isCopied: false };

  const holds = (kinds: readonly Resource[]): boolean =>
    [...along, ...(holdings ?? [])].some((each) => isAnyOf(kinds, each.resource));
  const isNamespace = isKind(resource, NAMESPACES);
  const isUnsaved = (each: Deletion['along'][number]): boolean =>
    !(isNamespace && each.namespace === object.name) &&
    !isAnyOf([NAMESPACES, ...STORAGE_KINDS], each.resource) &&
    !whyNotRestored(each.resource, each);
  const found: (Gap | false)[] = [
    isNamespace && holds([SECRETS]) && !saving.savesSecrets && 'secrets',
    (isAnyOf(STORAGE_KINDS, resource) || holds(STORAGE_KINDS)) && 'storage',
    isNamespace && hasUnchecked && 'unchecked',
    isNamespace && holds([REVISIONS]) && 'revisions',
    holds([NAMESPACES]) ? 'ownedNamespace' : along.some(isUnsaved) && 'owned',
  ];
  const gaps = found.filter((gap) => gap !== false);
  const isCopied = saving.isSealed || isAnyOf([NAMESPACES, SECRETS], resource);
  return { level: gaps.length > 0 ? 'partial' : 'full', gaps, isCopied };
}

function lackFor(resource: Resource, saving: Saving): Gap | undefined {
  if (isKind(resource, REVISIONS)) return saving.hasStore ? undefined : 'noStore';
  if (!makesCopies(saving)) return saving.hasStore ? 'noCopies' : 'noStoreForCopies';
  return isKind(resource, SECRETS) && !saving.savesSecrets ? 'secrets' : undefined;
}

/** One for each gap. They hold no counts, so that like clusters share them. */
export function undoWarnings(deletions: readonly { resource: Resource; undo?: Undo | undefined }[]): Problem[] {
  const found = deletions.flatMap(({ resource, undo }) =>
    (undo?.gaps ?? []).map((gap) => ({ gap, kind: resource.kind, level: undo?.level })),
  );
  return [...groupBy(found, ({ gap, level }) => `${gap} ${level}`).values()].flatMap((like) =>
    like.slice(0, 1).map(({ gap, level }) => {
      const kinds = unique(like.map(({ kind }) => kind)).toSorted();
      const how = level === 'none' ? 'cannot be undone' : 'can be undone only in part';
      return { message: `deleting a ${kinds.join(' or ')} ${how}: ${GAPS[gap].why}`, hint: GAPS[gap].hint };
    }),
  );
}
