import * as z from 'zod';
import { schemaOf } from './api.ts';
import type { k8s } from './api.ts';
import { listOf, optional, part, timeSchema } from './fields.ts';
import { metaSchema } from './meta.ts';

// When an object was written, by its `managedFields`.

const keysSchema = optional(z.record(z.string(), z.unknown()));

const entrySchema = schemaOf<k8s.V1ManagedFieldsEntry>().object({
  manager: optional(z.string()),
  time: optional(timeSchema),
  subresource: optional(z.string()),
  fieldsV1: part({
    'f:metadata': part({ 'f:labels': keysSchema, 'f:annotations': keysSchema }),
    'f:status': optional(z.object({})),
  }),
});
type Entry = z.output<typeof entrySchema>;

export const writtenMetaSchema = metaSchema.extend({ managedFields: listOf(entrySchema) });
export type WrittenMeta = z.output<typeof writtenMetaSchema>;

export const writtenSchema = schemaOf<k8s.KubernetesObject>().object({ metadata: writtenMetaSchema });

/** Status and scale do not count. Undefined where the object has no record of its writes. */
export function lastWritten({ creationTimestamp, managedFields }: WrittenMeta): number | undefined {
  if (timesOf(managedFields).length === 0) return undefined;
  return Math.max(creationTimestamp, ...timesOf(managedFields.filter(({ subresource }) => !subresource)));
}

/** A label or an annotation. */
interface Key {
  where: 'labels' | 'annotations';
  key: string;
}

/** No earlier than a key was last set, through a subresource or not. */
export function keyWritten({ creationTimestamp, managedFields }: WrittenMeta, key: Key): number | undefined {
  const owning = timesOf(writesOf(key, managedFields));
  const times = owning.length > 0 ? owning : timesOf(managedFields);
  return times.length > 0 ? Math.max(creationTimestamp, ...times) : undefined;
}

/**
 * Whether only controllers set a key: those that write the object's status, or Kubernetes's own, which copy a
 * StatefulSet's selector to claims that have no status yet.
 */
export function isCopied({ managedFields }: WrittenMeta, key: Key): boolean {
  const ofStatus = managedFields.filter(({ fieldsV1 }) => fieldsV1['f:status']).map(({ manager }) => manager);
  const controllers = ['kube-controller-manager', ...ofStatus];
  const writes = writesOf(key, managedFields);
  return writes.length > 0 && writes.every(({ manager }) => controllers.includes(manager));
}

function writesOf({ where, key }: Key, entries: readonly Entry[]): Entry[] {
  return entries.filter(({ fieldsV1 }) => fieldsV1['f:metadata'][`f:${where}`]?.[`f:${key}`]);
}

function timesOf(entries: readonly Entry[]): number[] {
  return entries.flatMap(({ time }) => time ?? []);
}
