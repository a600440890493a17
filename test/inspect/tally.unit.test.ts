import { expect, test } from 'vitest';
import { NONE } from '../../lib/contract/top.ts';
import { Tally } from '../../lib/inspect/tally.ts';

test('objects with no workload are not given one for each namespace', () => {
  const tally = new Tally();
  for (const namespace of ['shop', 'media'])
    tally.add({ name: 'prod' }, { kind: 'Job', name: 'reindex', namespace, reason: 'JobComplete' }, undefined);

  expect(tally.rankedBy('workload').rows).toEqual([{ key: NONE, count: 2 }]);
});
