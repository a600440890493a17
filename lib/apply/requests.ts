import * as z from 'zod';
import type { KubeRequest } from '../kube/client.ts';
import { listOf } from '../kube/objects/fields.ts';
import { acceptFor, pathOf } from '../kube/wire.ts';
import type { Candidate } from '../scan/candidate.ts';

/** The finalizers in the reply, which is the object or a Status. */
const replySchema = z
  .object({ kind: z.string(), metadata: z.object({ finalizers: listOf(z.string()) }).optional() })
  .transform(({ metadata }) => metadata?.finalizers ?? []);

/** The request that makes a change to that very version of the object, or gets a 409. */
export function requestFor(candidate: Candidate): KubeRequest<readonly string[]> {
  const { resource, namespace, name, uid, resourceVersion } = candidate;
  const { action, conditions = [] } = candidate.verdict;
  const common = { path: pathOf(resource, candidate), accept: acceptFor('stub', 'object'), expect: replySchema };
  if (action === 'removeCondition') {
    return {
      ...common,
      method: 'PATCH',
      path: `${common.path}/status`,
      contentType: 'application/strategic-merge-patch+json',
      body: {
        metadata: { uid, resourceVersion },
        status: { conditions: conditions.map((type) => ({ type, $patch: 'delete' })) },
      },
    };
  }
  const deleteOptions = {
    apiVersion: 'v1',
    kind: 'DeleteOptions',
    preconditions: { uid, resourceVersion },
    propagationPolicy: 'Background',
    ...(action === 'forceDelete' && { gracePeriodSeconds: 0 }),
  };
  if (action !== 'evict') return { ...common, method: 'DELETE', body: deleteOptions };
  const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { namespace, name }, deleteOptions };
  return { method: 'POST', path: `${common.path}/eviction`, body: eviction, expect: replySchema };
}
