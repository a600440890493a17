import * as z from 'zod';
import { schemaOf } from '../../../lib/kube/objects/api.ts';
import type { k8s } from '../../../lib/kube/objects/api.ts';
import { listOf, optional, part, timeSchema } from '../../../lib/kube/objects/fields.ts';
import type { RequestBody } from '../../../lib/kube/request-body.ts';
import { job, runningPod } from '../../support/fixtures/index.ts';

// Nothing here runs. `npm run typecheck` fails if one of these mistakes compiles.

const pod = schemaOf<k8s.V1Pod>();
const text = optional(z.string());

pod.object({ spec: part({ nodeName: text }), status: part({ startTime: optional(timeSchema) }) });
schemaOf<k8s.V1ListMeta>().object({ continue: text });
// @ts-expect-error -- a misspelt field
pod.object({ spec: part({ nodename: text }) });
// @ts-expect-error -- in a list
pod.object({ spec: part({ volumes: listOf(z.object({ secret: optional(z.object({ name: text })) })) }) });
// @ts-expect-error -- in a loose object
pod.looseObject({ metadata: z.looseObject({ nmae: text }) });
// @ts-expect-error -- under a transform
pod.object({ spec: z.object({ node: text }).transform(({ node }) => node) });
// @ts-expect-error -- a number for a text
pod.object({ spec: part({ nodeName: z.number() }) });
// @ts-expect-error -- an object for a list
pod.object({ spec: part({ volumes: z.object({}) }) });
// @ts-expect-error -- a list for an object
pod.object({ spec: listOf(z.object({})) });

export const bodies: RequestBody[] = [
  { apiVersion: 'v1', kind: 'DeleteOptions', preconditions: { uid: 'u' } },
  // @ts-expect-error -- the server would pass over it, and delete without the precondition
  { apiVersion: 'v1', kind: 'DeleteOptions', preconditions: { UID: 'u' } },
  // @ts-expect-error -- a field of another kind
  { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', spec: { resourceAttributes: {} } },
  // @ts-expect-error -- a time is sent as text
  { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', spec: { renewTime: new Date() } },
];

// @ts-expect-error -- a Job's field
runningPod('a', { spec: { ttlSecondsAfterFinished: 1 } });
// @ts-expect-error -- a misspelt field
job('a', { podSpec: { volumes: [{ name: 'v', configmap: {} }] } });
