import { expect, test } from 'vitest';
import { DumpReader } from '../../lib/kube/dump/reader.ts';
import { readerOver } from '../../lib/kube/reader-over.ts';
import { choose } from '../../lib/plan/choose.ts';
import { scanCluster } from '../../lib/plan/scan-cluster.ts';
import { Progress } from '../../lib/sweep/progress.ts';
import { NOW, served, settingsOf, stopClock } from '../collectors/judge.ts';
import * as make from '../support/fixtures/index.ts';
import { several } from '../sweep/run.ts';

stopClock();

// More than a run holds. The first 12,000 are the oldest, and a mark on their owner protects them.
const [PROTECTED, FREE] = [12_000, 20_000];
const owner = make.deployment('ci/marked', { labels: make.KEEP });
const mould = served(make.configMap('ci/mould', {}, { labels: { litter: 'yes' } }));
const configMaps = several(PROTECTED + FREE, (n) => ({
  ...mould,
  metadata: {
    ...mould.metadata,
    name: `c${n}`,
    uid: `uid-${n}`,
    creationTimestamp: make.ago(`${200_000 - n}s`),
    ownerReferences: n <= PROTECTED ? [make.ownerReference(owner, false)] : [],
  },
}));

async function plan(items, limits) {
  const text = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [served(owner), mould] });
  const dump = new DumpReader([{ origin: 'dump', text }]);
  const list = async (resource, options, pick) => {
    if (resource.kind !== 'ConfigMap') return dump.list(resource, options, pick);
    for (const [at, item] of items.entries()) {
      pick(item);
      if (at % 500 === 499) await options.onPage();
    }
    return [];
  };
  const rules = [{ name: 'r', resource: 'cm', labels: { litter: 'yes' }, after: '1h', mode: 'apply' }];
  const settings = settingsOf({ rules, limits: { maxChanges: 3, ...limits } });
  const scan = await scanCluster(readerOver(dump, { list }), { settings, collectors: ['rules'], now: NOW });
  const choice = choose(scan, settings.limits);
  const progress = new Progress();
  progress.planned(choice);
  const planned = progress.list.actions.filter(({ outcome }) => outcome === 'planned').map(({ name }) => name);
  return { planned, held: scan.decisions.length, totals: progress.list.totals.get('rules') };
}

test.each([
  ['oldest first', configMaps],
  ['newest first', configMaps.toReversed()],
])('listed %s, the oldest that nothing protects go, and the rest are counted', async (_, items) => {
  expect(await plan(items, {})).toMatchObject({
    planned: ['c12001', 'c12002', 'c12003'],
    held: 10_000,
    totals: { deferred: FREE - 3 },
  });
});

test('abortAbove counts exactly what would go, though most of it is not held', async () => {
  expect((await plan(configMaps, { abortAbove: FREE })).planned).toHaveLength(3);
  expect(await plan(configMaps, { abortAbove: FREE - 1 })).toMatchObject({ planned: [], totals: { blocked: FREE } });
});
