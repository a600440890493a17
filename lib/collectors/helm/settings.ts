import type * as z from 'zod';
import { durationOrDisabled, wholeNumber } from '../../base/values.ts';
import { collectorSection } from '../section.ts';

export const helmSettings = collectorSection({
  after: durationOrDisabled.prefault('disabled').describe('Since the next revision was created.'),
  keep: wholeNumber(2).prefault(10).describe('The newest of each release. At least 2, so that `helm rollback` works.'),
});

export type HelmSettings = z.output<typeof helmSettings>;
