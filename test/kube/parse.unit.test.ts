import { expect, test } from 'vitest';
import { jobSchema } from '../../lib/collectors/jobs/job.ts';
import { revisionSchema } from '../../lib/kube/objects/knative.ts';
import { objectSchema, stubSchema } from '../../lib/kube/objects/meta.ts';
import { compiled } from '../../lib/kube/objects/parse.ts';
import { podSchema } from '../../lib/kube/objects/pod.ts';
import { writtenSchema } from '../../lib/kube/objects/written.ts';
import { evictedPod, job, KEEP, revision } from '../support/index.ts';

const options = {
  labels: KEEP,
  finalizers: ['example.com/hold'],
  controller: job('owner'),
  writes: [{ manager: 'helm', at: '3d', fields: ['metadata.labels.app'] }],
  metadata: { resourceVersion: '7' },
};

/** The value with one part, at any depth, missing, null or of another type. */
function* damaged(value: unknown): Generator {
  yield* [undefined, null, 'text', 7, [], {}];
  if (typeof value !== 'object' || value === null) return;
  for (const [key, inner] of Object.entries(value)) {
    for (const other of damaged(inner)) yield Object.assign(structuredClone(value), { [key]: other });
  }
}

test.for([
  { name: 'pod', schema: podSchema, object: evictedPod('a', options) },
  { name: 'Job', schema: jobSchema, object: job('a', { ...options, outcome: 'Complete' }) },
  { name: 'Revision', schema: revisionSchema, object: revision('a-00001', options) },
  { name: 'object', schema: objectSchema, object: job('a', options) },
  { name: 'stub', schema: stubSchema, object: job('a', options) },
  { name: 'written object', schema: writtenSchema, object: job('a', options) },
])('the compiled schema of a $name reads and refuses what the plain one does', ({ schema, object }) => {
  const readAll = (by) => [object, ...damaged(object)].map((input) => by.safeParse(input).data);
  expect(compiled(schema)).not.toBe(schema);
  expect(compiled(schema).parse(object).metadata.name).toBe(object.metadata.name);
  expect(readAll(compiled(schema))).toEqual(readAll(schema));
});
