import * as z from 'zod';
import { Failure } from '../base/errors.ts';
import { hasStatus, isConflict } from '../kube/api-error.ts';
import { apiVersionOf } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { pathOf } from '../kube/wire.ts';
import type { Connection } from '../sweep/target.ts';
import { changeFor, RBAC_KINDS, rbacObjectSchema } from './rbac-changes.ts';
import type { RbacChange, RbacObject } from './rbac-changes.ts';

/** The items of a list do not say their kind. */
const itemSchema = rbacObjectSchema.omit({ kind: true });

function resourceOf(kind: RbacObject['kind']): Resource {
  const isNamespaced = !kind.startsWith('Cluster');
  return { kind, group: 'rbac.authorization.k8s.io', version: 'v1', plural: `${kind.toLowerCase()}s`, isNamespaced };
}

/** The roles and bindings of one name, in every namespace. */
export async function readRbac(reader: ClusterReader, name: string): Promise<RbacObject[]> {
  const lists = RBAC_KINDS.map((kind) => {
    const resource = resourceOf(kind);
    return reader.list(resource, { fieldSelector: `metadata.name=${name}`, form: 'whole' }, (item) => ({
      ...itemSchema.parse(item),
      apiVersion: apiVersionOf(resource),
      kind,
    }));
  });
  return (await Promise.all(lists)).flat();
}

export async function writeRbac({ client, reader }: Connection, { verb, what, object }: RbacChange): Promise<void> {
  const resource = resourceOf(object.kind);
  const { name, namespace } = object.metadata;
  try {
    await client.request({
      method: verb === 'create' ? 'POST' : 'PUT',
      path: pathOf(resource, verb === 'create' ? { namespace } : { namespace, name }),
      body: { ...object, apiVersion: apiVersionOf(resource) },
      expect: z.object({ kind: z.literal(object.kind) }),
    });
  } catch (error) {
    if (!isConflict(error) && !hasStatus(error, 404)) throw Failure.within(`cannot ${verb} ${what}`, error);
    // A request whose reply was lost is sent again, and then conflicts with itself.
    const live = rbacObjectSchema.optional().parse(await reader.get(resource, { name, namespace }));
    if (changeFor(object, live).verb === 'keep') return;
    throw new Failure(`${what} was changed by someone else since it was shown`, {
      cause: error,
      hint: 'Run the command again.',
    });
  }
}
