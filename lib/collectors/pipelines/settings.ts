import type * as z from 'zod';
import { durationOrDisabled, wholeNumber } from '../../base/values.ts';
import { collectorSection } from '../section.ts';

export const pipelineSettings = collectorSection({
  succeededAfter: durationOrDisabled.prefault('disabled').describe('How long a run stays after it succeeded.'),
  failedAfter: durationOrDisabled.prefault('disabled').describe('How long a run stays after it failed.'),
  keep: wholeNumber(0)
    .prefault(5)
    .describe("How many of each pipeline's last successes, and of its last failures, always stay."),
});

export type PipelineSettings = z.output<typeof pipelineSettings>;

export function takesRuns({ succeededAfter, failedAfter }: PipelineSettings): boolean {
  return succeededAfter !== 'disabled' || failedAfter !== 'disabled';
}
