import * as z from 'zod';
import { groupBy } from '../../base/collections.ts';
import { Failure } from '../../base/errors.ts';
import { sha256Of } from '../../base/sha256.ts';
import { whyNotRestored } from '../../cluster/restorable.ts';
import { COLLECTORS, isCollectorName } from '../../collectors/index.ts';
import { stubSchema } from '../../kube/objects/meta.ts';
import { groupOf, isKind, NAMESPACES, SECRETS } from '../../kube/objects/resources.ts';
import type { Removal } from '../../store/removal.ts';
import type { Store } from '../../store/store.ts';
import { readUndoCopies } from '../../store/undo-copy.ts';
import type { SavedObject } from '../../store/undo-copy.ts';

const savedSchema = z.looseObject({ apiVersion: z.string(), kind: z.string(), ...stubSchema.shape });

/** An object as it was saved. `metadata` is the part of it that was checked. */
export interface Saved extends Pick<z.output<typeof savedSchema>, 'apiVersion' | 'metadata'> {
  whole: Record<string, unknown>;
}

/** An object that a run deleted, or took along. It has a copy, a reason why it is not restored, or a failure. */
export type Lost = { kind: string; namespace: string | undefined; name: string; uid: string; note?: string } & (
  | { saved: Saved }
  /** `lacksCopy`: other settings would have saved it. */
  | { whyNot: string; lacksCopy?: true }
  | { failure: unknown }
);

const NO_DATA = 'it was saved without its data, since archive.secrets was false';
const EDITED_HINT = 'Nothing is created from it. In a versioned bucket, bring back the version that kubesweep wrote.';

/** What the store has of some removals, which come newest first and with their manifests. A damaged copy hides no other. */
export async function findLost(store: Store, removals: readonly Removal[]): Promise<Lost[]> {
  // A worker that is invoked again saves an object again, and the later copy is of what was deleted.
  const latest = [...groupBy(removals, ({ uid }) => uid).values()].flatMap((same) => same.slice(0, 1));
  const lost: Lost[] = [];
  for (const [batchKey = '', inBatch] of groupBy(latest, (removal) => removal.batchKey)) {
    const digests = new Set(inBatch.flatMap(({ copy }) => (copy?.isApart ? copy.sha256 : [])));
    const reading = digests.size > 0 ? readUndoCopies(store, batchKey, digests) : undefined;
    for (const removal of inBatch) {
      const { kind, namespace, name, uid, copy } = removal;
      try {
        lost.push(...(copy?.isApart ? fromCopy(removal, (await reading)?.get(copy.sha256)) : [fromArchive(removal)]));
      } catch (failure) {
        lost.push({ kind, namespace, name, uid, failure });
      }
    }
  }
  return lost;
}

function fromArchive(removal: Removal): Lost {
  const { policy, kind, namespace, name, uid, manifest = {}, redacted, copy } = removal;
  const found = { kind, namespace, name, uid };
  const group = typeof manifest.apiVersion === 'string' ? groupOf(manifest.apiVersion) : '';
  const metadata = stubSchema.safeParse(manifest).data?.metadata ?? { ownerReferences: [] };
  const whyNot = whyNotRestored({ kind, group }, metadata);
  if (whyNot) return { ...found, whyNot };
  if (isCollectorName(policy) && COLLECTORS[policy].hasNoUndo)
    return { ...found, whyNot: `${policy} never reads the data of what it deletes` };
  if (redacted)
    return { ...found, whyNot: isKind({ kind, group }, SECRETS) ? NO_DATA : 'it has no undo copy', lacksCopy: true };
  if (copy && copy.sha256 !== sha256Of(JSON.stringify(manifest))) throw edited();
  const note = isKind({ kind, group }, NAMESPACES) ? 'what it held was not saved' : undefined;
  return { ...matching(removal, { object: manifest }), note };
}

function fromCopy(removal: Removal, [first, ...contents]: readonly SavedObject[] = []): Lost[] {
  if (!first) throw edited();
  const inside = contents.map(lostOf);
  const isNamespace = removal.kind === NAMESPACES.kind;
  if (inside.some(({ namespace }) => !isNamespace || namespace !== removal.name)) throw edited();
  return [matching(removal, first), ...inside];
}

/** The archive's line says what was deleted, so its copy must be of that. */
function matching({ kind, namespace, name, uid }: Removal, saved: SavedObject): Lost {
  const lost = lostOf(saved);
  if (lost.kind !== kind || lost.namespace !== namespace || lost.name !== name || lost.uid !== uid) throw edited();
  return lost;
}

function lostOf({ object, lacksData }: SavedObject): Lost {
  const { data } = savedSchema.safeParse(object);
  if (!data) throw edited();
  const { apiVersion, kind, metadata } = data;
  const found = { kind, namespace: metadata.namespace, name: metadata.name, uid: metadata.uid };
  const own = { kind, group: groupOf(apiVersion) };
  const lack = isKind(own, SECRETS) ? NO_DATA : 'only its name was saved';
  const whyNot = whyNotRestored(own, metadata) ?? (lacksData && lack);
  return whyNot ? { ...found, whyNot } : { ...found, saved: { apiVersion, metadata, whole: object } };
}

function edited(): Failure {
  return new Failure('its copy is damaged, or was edited after it was saved', { hint: EDITED_HINT });
}
