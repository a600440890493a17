import * as z from 'zod';
import { LEASE_ADDRESS } from '../apply/lease.ts';
import { warned } from '../contract/check.ts';
import type { Check } from '../contract/check.ts';
import { isOutOfSpace, OUT_OF_SPACE_HINT } from '../kube/api-error.ts';
import { apiVersionOf, LEASES } from '../kube/objects/resources.ts';
import { pathOf } from '../kube/wire.ts';
import type { Connection } from '../sweep/target.ts';

const { namespace } = LEASE_ADDRESS;
const someLeaseSchema = z.object({ items: z.tuple([z.object({ metadata: z.object({ name: z.string() }) })]) });

/**
 * No read shows that etcd is full, and a dry run never reaches it. So this asks to create a Lease that is already there,
 * which is refused either way: by a full etcd for want of space, and by any other as a duplicate. It says nothing where
 * it cannot tell, since the other checks report missing rights and a server that fails.
 */
export async function checkEtcdSpace(connection: Connection): Promise<Check[]> {
  try {
    const name = await nameOfSomeLease(connection);
    if (name === undefined) return [];
    const body = { apiVersion: apiVersionOf(LEASES), kind: LEASES.kind, metadata: { namespace, name } };
    await connection.client.request({ method: 'POST', path: pathOf(LEASES, { namespace }), body, expect: z.unknown() });
    return [];
  } catch (error) {
    const message = 'etcd is out of space: a sweep runs without its Lease, and some or all of its deletes fail';
    return isOutOfSpace(error) ? [warned('etcd', { message, hint: OUT_OF_SPACE_HINT })] : [];
  }
}

/** Before the first apply there is none of ours, but an administrator may list the others. */
async function nameOfSomeLease({ client, reader }: Connection): Promise<string | undefined> {
  if (await reader.get(LEASES, LEASE_ADDRESS)) return LEASE_ADDRESS.name;
  const path = `${pathOf(LEASES, { namespace })}?limit=1`;
  const { body } = await client.request({ path, isList: true, expect: z.looseObject({}) });
  return someLeaseSchema.safeParse(body).data?.items[0].metadata.name;
}
