import { expect, test } from 'vitest';
import { waitMs } from '../../lib/kube/retry.ts';

test('attempts that were only held back do not lengthen the wait after a first failure', () => {
  const seen = [...Array.from({ length: 8 }, () => 'gateClosed' as const), 'relayLate', 'transient'] as const;
  const waits = Array.from({ length: 100 }, () => waitMs(seen, undefined));
  expect(Math.max(...waits)).toBeLessThanOrEqual(50);
});
