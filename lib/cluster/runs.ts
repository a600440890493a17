import { matchesAny } from '../base/match.ts';
import { CUSTOM_RUNS, isKind, PIPELINE_RUNS, TASK_RUNS, WORKFLOWS } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';

// The runs of Argo Workflows and Tekton.

export const RUN_KINDS = [WORKFLOWS, PIPELINE_RUNS, TASK_RUNS];
export const STEP_KINDS = [...RUN_KINDS, CUSTOM_RUNS];

/** Those of the two projects, such as Argo's for artifacts, and those of Tekton's Chains, Results and Pipelines as Code. */
export const RUN_FINALIZERS = ['workflows.argoproj.io/*', 'tekton.dev/*', '*.tekton.dev', '*.tekton.dev/*'];

export function isRunFinalizer(finalizer: string): boolean {
  return matchesAny(RUN_FINALIZERS, finalizer);
}

/** The kinds that can stand between a run and its pods. A run can be a step of another. */
export function stepsOf(run: Resource): Resource[] {
  if (isKind(run, WORKFLOWS)) return [WORKFLOWS];
  return isKind(run, PIPELINE_RUNS) ? [PIPELINE_RUNS, TASK_RUNS, CUSTOM_RUNS] : [];
}
