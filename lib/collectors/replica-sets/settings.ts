import type * as z from 'zod';
import { durationOrDisabled, wholeNumber } from '../../base/values.ts';
import { collectorSection } from '../section.ts';

export const replicaSetSettings = collectorSection({
  after: durationOrDisabled.prefault('disabled').describe('Since it was last written.'),
  keep: wholeNumber(1).prefault(3).describe('Old ones for each Deployment. At least 1, so that `rollout undo` works.'),
});

export type ReplicaSetSettings = z.output<typeof replicaSetSettings>;
