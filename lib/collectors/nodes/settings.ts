import validRange from 'semver/ranges/valid.js';
import type * as z from 'zod';
import { durationOrDisabled, expected, list, mapOf, text } from '../../base/values.ts';
import { collectorSection } from '../section.ts';

const KUBELET_CONDITIONS = /^(Ready|MemoryPressure|DiskPressure|PIDPressure|NetworkUnavailable)$/i;
const A_RANGE = 'a version range such as ">=1.13.0 <=1.13.3"';

const nodeCondition = mapOf({
  type: text(/^[^\s*?,]+$/, 'one condition type, with no wildcard')
    .refine((type) => !KUBELET_CONDITIONS.test(type), 'the kubelet owns this condition, so it cannot be listed')
    .describe("The condition's type. Those that belong to the kubelet, such as Ready, are refused."),
  versions: text(/\S/, A_RANGE)
    .refine((range) => validRange(range) !== null, expected(A_RANGE))
    .optional()
    .describe("The entry applies only if the API server's version is in this semver range."),
  heartbeatOlderThan: durationOrDisabled
    .optional()
    .describe('The condition is stale once its last heartbeat is older than this. One with no heartbeat never is.'),
}).refine(
  ({ versions, heartbeatOlderThan = 'disabled' }) => versions !== undefined || heartbeatOlderThan !== 'disabled',
  'an entry needs versions, heartbeatOlderThan or both',
);

export const nodeSettings = collectorSection({
  conditions: list(nodeCondition)
    .prefault([{ type: 'OutOfDisk', versions: '>=1.13.0 <=1.13.3' }])
    .describe('The conditions to remove. Each needs versions, heartbeatOlderThan, or both.'),
});

export type NodeSettings = z.output<typeof nodeSettings>;
