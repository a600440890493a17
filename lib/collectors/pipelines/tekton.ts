import * as z from 'zod';
import { optional, part, timeSchema } from '../../kube/objects/fields.ts';
import { conditionsSchema, findCondition } from '../../kube/objects/meta.ts';
import type { Meta } from '../../kube/objects/meta.ts';
import { firstNamed, referenceSchema, runMetaSchema } from './run.ts';
import type { PipelineRun } from './run.ts';

const RESULTS = 'results.tekton.dev/';

const OUTCOMES = new Map<string | undefined, 'succeeded' | 'failed'>([
  ['True', 'succeeded'],
  ['False', 'failed'],
]);

/** A PipelineRun, or a TaskRun. */
export const tektonRunSchema: z.ZodType<PipelineRun> = z
  .object({
    metadata: runMetaSchema,
    spec: part({ pipelineRef: referenceSchema, taskRef: referenceSchema }),
    status: part({ conditions: conditionsSchema, completionTime: optional(timeSchema) }),
  })
  .transform(({ metadata, spec, status }) => {
    // For a run with an inline spec, the label holds the run's own name.
    const label = (key: string): string | undefined =>
      [metadata.labels[`tekton.dev/${key}`]].find((value) => value !== metadata.name);
    const outcome = OUTCOMES.get(findCondition(status.conditions, 'Succeeded')?.status);
    return {
      metadata,
      end: outcome && { outcome, at: status.completionTime },
      pipeline: firstNamed(
        ['Pipeline', spec.pipelineRef?.name],
        ['Task', spec.taskRef?.name ?? label('task')],
        ['Pipeline', label('pipeline')],
        ['generateName', metadata.generateName],
      ),
      awaitedBy: awaitsResults(metadata) ? 'Tekton Results' : undefined,
      hasOwnTtl: false,
      ownsObjects: false,
    };
  });

function awaitsResults({ finalizers, annotations }: Meta): boolean {
  const stored = annotations[`${RESULTS}stored`];
  return stored === undefined ? finalizers.some((each) => each.startsWith(RESULTS)) : stored !== 'true';
}
