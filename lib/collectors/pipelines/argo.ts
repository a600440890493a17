import * as z from 'zod';
import { listOf, optional, part, timeSchema } from '../../kube/objects/fields.ts';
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

const templateSchema = z.object({
  resource: part({ setOwnerReference: optional(z.boolean()), manifest: optional(z.string()) }),
});

const specSchema = part({
  workflowTemplateRef: part({ name: optional(z.string()), clusterScope: optional(z.boolean()) }),
  ttlStrategy: optional(
    z.object({ secondsAfterCompletion: seconds, secondsAfterSuccess: seconds, secondsAfterFailure: seconds }),
  ),
  templates: listOf(templateSchema),
});

export const workflowSchema: z.ZodType<PipelineRun> = z
  .object({
    metadata: runMetaSchema,
    spec: specSchema,
    status: part({
      phase: optional(z.string()),
      finishedAt: optional(timeSchema),
      // A Workflow that refers to templates gets copies of them here.
      storedWorkflowTemplateSpec: specSchema,
      storedTemplates: optional(z.record(z.string(), templateSchema)),
    }),
  })
  .transform(({ metadata, spec, status }) => {
    const { storedWorkflowTemplateSpec: stored, storedTemplates = {} } = status;
    const [template, ttl] = [spec.workflowTemplateRef, spec.ttlStrategy ?? stored.ttlStrategy];
    const label = (key: string): string | undefined => metadata.labels[`${ARGO}/${key}`];
    // The phase is set before Argo is done with it, and a retry takes the label away.
    const outcome = label('completed') === 'true' ? OUTCOMES.get(status.phase) : undefined;
    const forOutcome = outcome === 'succeeded' ? ttl?.secondsAfterSuccess : ttl?.secondsAfterFailure;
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
      hasOwnTtl: (forOutcome ?? ttl?.secondsAfterCompletion) !== undefined,
      ownsObjects: [...spec.templates, ...stored.templates, ...Object.values(storedTemplates)].some(
        ({ resource }) => resource.setOwnerReference === true || resource.manifest?.includes('ownerReferences'),
      ),
    };
  });
