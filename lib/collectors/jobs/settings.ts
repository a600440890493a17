import type * as z from 'zod';
import { durationOrDisabled, flag, list } from '../../base/values.ts';
import { kindPattern } from '../../kube/objects/names.ts';
import { collectorSection } from '../section.ts';

export const jobSettings = collectorSection({
  completeAfter: durationOrDisabled.prefault('disabled').describe('Since the condition Complete.'),
  failedAfter: durationOrDisabled.prefault('disabled').describe('Since the condition Failed.'),
  ownerKinds: list(kindPattern).prefault(['None']).describe('An operator may run a Job again once it is gone.'),
  deleteManaged: flag
    .prefault(false)
    .describe('Also Jobs and bare pods that their deployer would create, and so run, again. It binds every collector.'),
});

export type JobSettings = z.output<typeof jobSettings>;

export function takesJobs({ completeAfter, failedAfter }: JobSettings): boolean {
  return completeAfter !== 'disabled' || failedAfter !== 'disabled';
}
