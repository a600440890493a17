import type * as z from 'zod';
import { durationOrDisabled, wholeNumber } from '../../base/values.ts';
import { collectorSection } from '../section.ts';

export const replicaSetSettings = collectorSection({
  after: durationOrDisabled
    .prefault('disabled')
    .describe('How long an old ReplicaSet stays after it was last written.'),
  keep: wholeNumber(1)
    .prefault(3)
    .describe(
      'How many old ones each Deployment keeps. At least 1, or `rollout undo` would silently go two versions back.',
    ),
});

export type ReplicaSetSettings = z.output<typeof replicaSetSettings>;
