import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { Failure } from '../base/errors.ts';
import { sha256Of } from '../base/sha256.ts';
import { UNDO_FOLDER } from '../contract/undo.ts';
import { isKind, SECRETS } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { Form } from '../kube/wire.ts';
import { ARCHIVE_FOLDER, headerSchema } from './archive-format.ts';
import { linesOf } from './batch-lines.ts';
import { parseStored } from './json.ts';
import { Manifest } from './manifest.ts';
import { metadataAlone, withKind } from './redact.ts';
import type { Store } from './store.ts';

// undo/<day>/<runId>/<cluster>/<batch>.jsonl.gz  the header of the archive's batch of that name, then a line for each copy
//
// The archive has the SHA-256 of each line, so a copy that was edited is found out.

const savedSchema = z.object({
  object: z.record(z.string(), z.unknown()),
  /** Only its metadata was saved: it is a Secret, or is never restored. */
  lacksData: z.literal(true).optional(),
});
export type SavedObject = z.output<typeof savedSchema>;

const copySchema = z.object({ objects: z.tuple([savedSchema], savedSchema) });

/** `objects` are `SavedObject`s as JSON: the one that is deleted, and then what it holds. */
export function undoCopyOf(objects: readonly string[]): Manifest {
  // Without the salt, whoever reads the archive could test guesses at a password against the digest.
  return new Manifest(`{"salt":"${randomBytes(16).toString('hex')}","objects":[${objects.join(',')}]}`);
}

export function undoKeyOf(batchKey: string): string {
  return UNDO_FOLDER + batchKey.slice(ARCHIVE_FOLDER.length);
}

/** Those of one batch's copies that have these digests. One that was edited has another, and so is missing. */
export async function readUndoCopies(
  store: Store,
  batchKey: string,
  digests: ReadonlySet<string>,
): Promise<Map<string, SavedObject[]>> {
  const key = undoKeyOf(batchKey);
  const stored = await store.read(key);
  if (!stored) throw new Failure(`${key} is not in the store`, { hint: 'It has expired, or someone removed it.' });
  const lines = linesOf(key, stored.data);
  parseStored(key, (await lines.next()).value ?? '', headerSchema);
  const copies = new Map<string, SavedObject[]>();
  for await (const line of lines) {
    const digest = sha256Of(line);
    if (digests.has(digest)) copies.set(digest, parseStored(key, line, copySchema).objects);
  }
  return copies;
}

/** How much of an object must be read for an undo copy. */
export function savedForm(resource: Resource, savesSecrets: boolean): Form {
  return isKind(resource, SECRETS) && !savesSecrets ? 'metadata' : 'whole';
}

/** An object as an undo copy may hold it. */
export function savedJson(resource: Resource, raw: unknown, form: Form): string {
  const object = withKind(resource, raw);
  const isWhole = form === 'whole';
  return JSON.stringify(
    (isWhole ? { object } : { object: metadataAlone(object), lacksData: true }) satisfies SavedObject,
  );
}
