import type * as z from 'zod';
import { durationOrDisabled, flag, list } from '../../base/values.ts';
import { kindPattern } from '../../kube/objects/names.ts';
import { collectorSection } from '../section.ts';

export const jobSettings = collectorSection({
  completeAfter: durationOrDisabled.prefault('disabled').describe('How long a Job stays after it completed.'),
  failedAfter: durationOrDisabled.prefault('disabled').describe('How long a Job stays after it failed.'),
  ownerKinds: list(kindPattern)
    .prefault(['None'])
    .describe('The kinds of owner whose Jobs may go. None stands for no owner at all.'),
  deleteManaged: flag
    .prefault(false)
    .describe('Let any collector delete Jobs, runs and bare pods that the tool which deployed them would run again.'),
});

export type JobSettings = z.output<typeof jobSettings>;

export function takesJobs({ completeAfter, failedAfter }: JobSettings): boolean {
  return completeAfter !== 'disabled' || failedAfter !== 'disabled';
}
