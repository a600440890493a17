import type * as z from 'zod';
import { durationOrDisabled, flag, section } from '../base/values.ts';

export const eventsSection = section({
  enabled: flag
    .prefault(false)
    .describe('An apply creates a Swept Event for each workload that it took something from.'),
  notice: durationOrDisabled
    .refine((value) => value === 'disabled' || value.ms > 0, 'a notice must be above 0; write disabled for none')
    .prefault('disabled')
    .describe(
      'It also creates a SweepDue Event on each object that will go within this time. It needs events.enabled.',
    ),
}).describe('Kubernetes Events, for those whose objects are swept.');

export type EventSettings = z.output<typeof eventsSection>;
