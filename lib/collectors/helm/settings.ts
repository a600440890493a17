import type * as z from 'zod';
import { durationOrDisabled, wholeNumber } from '../../base/values.ts';
import { collectorSection } from '../section.ts';

export const helmSettings = collectorSection({
  after: durationOrDisabled
    .prefault('disabled')
    .describe('How long a record stays after the next revision was created.'),
  keep: wholeNumber(2)
    .prefault(10)
    .describe("How many of each release's newest records always stay. At least 2, which `helm rollback` needs."),
});

export type HelmSettings = z.output<typeof helmSettings>;
