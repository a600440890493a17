import * as z from 'zod';
import type { Gate, KubeRequest } from '../kube/client.ts';
import { schemaOf } from '../kube/objects/api.ts';
import type { k8s } from '../kube/objects/api.ts';
import { listOf } from '../kube/objects/fields.ts';
import type { BodyOf, ConditionsPatch } from '../kube/request-body.ts';
import { pathOf } from '../kube/wire.ts';
import type { Candidate } from '../plan/decision.ts';

/** The finalizers in the reply, which is the object or a Status. */
const expect = schemaOf<k8s.KubernetesObject>()
  .object({ kind: z.string(), metadata: z.object({ finalizers: listOf(z.string()) }).optional() })
  .transform(({ metadata }) => metadata?.finalizers ?? []);

/** The request that makes a change to that very version of the object, or gets a 409. */
export function requestFor(candidate: Candidate, gate: Gate, signal: AbortSignal): KubeRequest<readonly string[]> {
  const { resource, namespace, name, uid, resourceVersion } = candidate;
  const { action, conditions = [] } = candidate.verdict;
  const path = pathOf(resource, candidate);
  if (action === 'removeCondition') {
    const contentType = 'application/strategic-merge-patch+json';
    const body: ConditionsPatch = {
      metadata: { uid, resourceVersion },
      status: { conditions: conditions.map((type) => ({ type, $patch: 'delete' })) },
    };
    return { method: 'PATCH', path: `${path}/status`, form: 'stub', contentType, body, expect, gate, signal };
  }
  const deleteOptions: BodyOf<'DeleteOptions'> = {
    apiVersion: 'v1',
    kind: 'DeleteOptions',
    preconditions: { uid, resourceVersion },
    propagationPolicy: 'Background',
    gracePeriodSeconds: action === 'forceDelete' ? 0 : undefined,
  };
  if (action !== 'evict') return { method: 'DELETE', path, form: 'stub', body: deleteOptions, expect, gate, signal };
  const eviction: BodyOf<'Eviction'> = {
    apiVersion: 'policy/v1',
    kind: 'Eviction',
    metadata: { namespace, name },
    deleteOptions,
  };
  return { method: 'POST', path: `${path}/eviction`, body: eviction, expect, gate, signal };
}
