import { expect, test } from 'vitest';
import { settingsSchema } from '../../lib/config/schema.ts';
import { ActionList } from '../../lib/sweep/action-list.ts';
import { blockageOf } from '../../lib/sweep/blockage.ts';

test.each([
  ['an eviction that a freeze holds back', 'apply', { action: 'evict' }, false],
  ['a delete that a freeze holds back', 'apply', { action: 'delete' }, true],
  ['an eviction on trial', 'apply', { action: 'evict', trial: true }, true],
  ['an eviction in a cluster that only plans', 'plan', { action: 'evict' }, true],
])('whether a sweep with %s can end an alert', (_, mode, action, isWhole) => {
  const list = new ActionList();
  list.add({ policy: 'pods', kind: 'Pod', name: 'web', uid: 'uid-1', outcome: 'planned', ...action });
  const sweep = { settings: settingsSchema.parse({}), mode, isNarrowed: false };

  expect(blockageOf(sweep, list, 'ok', Date.now()).isWhole).toBe(isWhole);
});
