import * as z from 'zod';
import { optional, part, timeSchema } from '../../kube/objects/fields.ts';
import { controllerOf } from '../../kube/objects/meta.ts';
import { firstNamed, runMetaSchema } from './run.ts';
import type { PipelineRun } from './run.ts';

const ARGO = 'workflows.argoproj.io';

const OUTCOMES = new Map<string | undefined, 'succeeded' | 'failed'>([
  ['Succeeded', 'succeeded'],
  ['Failed', 'failed'],
  ['Error', 'failed'],
]);

const seconds = optional(z.number());

export const workflowSchema: z.ZodType<PipelineRun> = z
  .object({
    metadata: runMetaSchema,
    spec: part({
      workflowTemplateRef: part({ name: optional(z.string()), clusterScope: optional(z.boolean()) }),
      ttlStrategy: part({
        secondsAfterCompletion: seconds,
        secondsAfterSuccess: seconds,
        secondsAfterFailure: seconds,
      }),
    }),
    status: part({ phase: optional(z.string()), finishedAt: optional(timeSchema) }),
  })
  .transform(({ metadata, spec: { workflowTemplateRef: template, ttlStrategy: ttl }, status }) => {
    const label = (key: string): string | undefined => metadata.labels[`${ARGO}/${key}`];
    // The phase is set before Argo is done with it, and a retry takes the label away.
    const outcome = label('completed') === 'true' ? OUTCOMES.get(status.phase) : undefined;
    const forOutcome = outcome === 'succeeded' ? ttl.secondsAfterSuccess : ttl.secondsAfterFailure;
    return {
      metadata,
      end: outcome && { outcome, at: status.finishedAt },
      pipeline: firstNamed(
        ['CronWorkflow', controllerOf(metadata)?.name ?? label('cron-workflow')],
        ['WorkflowTemplate', label('workflow-template')],
        ['ClusterWorkflowTemplate', label('cluster-workflow-template')],
        [template.clusterScope ? 'ClusterWorkflowTemplate' : 'WorkflowTemplate', template.name],
        ['generateName', metadata.generateName],
      ),
      awaitedBy: label('workflow-archiving-status') === 'Pending' ? "Argo's archive" : undefined,
      hasOwnTtl: (forOutcome ?? ttl.secondsAfterCompletion) !== undefined,
    };
  });
