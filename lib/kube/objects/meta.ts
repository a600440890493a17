import * as z from 'zod';
import { schemaOf } from './api.ts';
import type { k8s } from './api.ts';
import { listOf, optional, orElse, textMapSchema, timeSchema } from './fields.ts';
import { groupOf } from './resources.ts';
import type { Resource } from './resources.ts';

export const conditionSchema = z.object({
  type: z.string(),
  status: z.string(),
  reason: optional(z.string()),
  lastTransitionTime: optional(timeSchema),
});
export type Condition = z.output<typeof conditionSchema>;
export const conditionsSchema = listOf(conditionSchema);

export function findCondition<C extends Condition>(conditions: readonly C[], type: string): C | undefined {
  return conditions.find((condition) => condition.type === type);
}

export function isTrue(conditions: readonly Condition[], type: string): boolean {
  return findCondition(conditions, type)?.status === 'True';
}

const ownerSchema = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  name: z.string(),
  uid: z.string(),
  controller: optional(z.boolean()),
});
export type OwnerReference = z.output<typeof ownerSchema>;

export function kindOf({ apiVersion, kind }: OwnerReference): Pick<Resource, 'group' | 'kind'> {
  return { group: groupOf(apiVersion), kind };
}

export const metaSchema = schemaOf<k8s.V1ObjectMeta>().object({
  name: z.string().min(1),
  namespace: optional(z.string()),
  uid: z.string().min(1),
  resourceVersion: z.string().min(1),
  generation: orElse(z.number(), 0),
  creationTimestamp: timeSchema,
  deletionTimestamp: optional(timeSchema),
  labels: textMapSchema,
  annotations: textMapSchema,
  finalizers: listOf(z.string()),
  ownerReferences: listOf(ownerSchema),
  managedFields: listOf(z.object({ manager: optional(z.string()) })),
});
export type Meta = z.output<typeof metaSchema>;

export const objectSchema = z.object({ metadata: metaSchema });
export type KubeObject = z.output<typeof objectSchema>;

/** The least that names an object, for one that fails its own schema. */
export const namedSchema = schemaOf<k8s.KubernetesObject>().object({
  metadata: z.object({ name: z.string(), namespace: optional(z.string()) }),
});

export const configMapSchema = schemaOf<k8s.V1ConfigMap>().object({ data: textMapSchema });

export function controllerOf(meta: Pick<Meta, 'ownerReferences'>): OwnerReference | undefined {
  return meta.ownerReferences.find((owner) => owner.controller);
}

export interface Named {
  namespace?: string | undefined;
  name: string;
}

/** `namespace/name`, or the name alone for what has no namespace. */
export function qualifiedName({ namespace, name }: Named): string {
  return namespace ? `${namespace}/${name}` : name;
}

/**
 * To match an owner with what names it. One that was made anew has another uid. And anyone can write a reference, so a uid
 * alone would let an object in one namespace pass for the dependent of an owner in another.
 */
export function identityOf({ namespace, name, uid }: Named & { uid: string }): string {
  return `${namespace}/${name}/${uid}`;
}

/** Enough to see a keep mark. */
export const markedSchema = z.object({ metadata: metaSchema.pick({ name: true, labels: true, annotations: true }) });
export type Marked = z.output<typeof markedSchema>['metadata'];

/** Enough to see who owns an object, what protects it, and whether it is stuck terminating. */
export const stubSchema = z.object({
  metadata: metaSchema.omit({ resourceVersion: true, generation: true, creationTimestamp: true, managedFields: true }),
});
export type Stub = z.output<typeof stubSchema>['metadata'];
