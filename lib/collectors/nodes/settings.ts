import validRange from 'semver/ranges/valid.js';
import type * as z from 'zod';
import { durationOrDisabled, expected, list, mapOf, text } from '../../base/values.ts';
import { collectorSection } from '../section.ts';

const KUBELET_CONDITIONS = /^(Ready|MemoryPressure|DiskPressure|PIDPressure|NetworkUnavailable)$/i;
const A_RANGE = 'a version range such as ">=1.13.0 <=1.13.3"';

const nodeCondition = mapOf({
  type: text(/^[^\s*?,]+$/, 'one condition type, with no wildcard').refine(
    (type) => !KUBELET_CONDITIONS.test(type),
    'the kubelet owns this condition, so it cannot be listed',
  ),
  versions: text(/\S/, A_RANGE)
    .refine((range) => validRange(range) !== null, expected(A_RANGE))
    .optional(),
  heartbeatOlderThan: durationOrDisabled.optional(),
}).refine(
  ({ versions, heartbeatOlderThan = 'disabled' }) => versions !== undefined || heartbeatOlderThan !== 'disabled',
  'an entry needs versions, heartbeatOlderThan or both',
);

export const nodeSettings = collectorSection({
  conditions: list(nodeCondition).prefault([{ type: 'OutOfDisk', versions: '>=1.13.0 <=1.13.3' }]),
});

export type NodeSettings = z.output<typeof nodeSettings>;
