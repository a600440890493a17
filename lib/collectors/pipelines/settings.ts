import type * as z from 'zod';
import { durationOrDisabled, wholeNumber } from '../../base/values.ts';
import { collectorSection } from '../section.ts';

export const pipelineSettings = collectorSection({
  succeededAfter: durationOrDisabled.prefault('disabled').describe('Since it finished.'),
  failedAfter: durationOrDisabled.prefault('disabled').describe('Since it finished.'),
  keep: wholeNumber(0)
    .prefault(5)
    .describe('Of each pipeline: this many that succeeded and as many that failed, the last to finish.'),
});

export type PipelineSettings = z.output<typeof pipelineSettings>;

export function takesRuns({ succeededAfter, failedAfter }: PipelineSettings): boolean {
  return succeededAfter !== 'disabled' || failedAfter !== 'disabled';
}
