import { expect, test } from 'vitest';
import { stemOf } from '../../lib/contract/grouping.ts';
import { Tally } from '../../lib/inspect/tally.ts';

test.each([
  ['debug-x7k2p', 'debug-*'],
  ['debug-bcxzt', 'debug-*'],
  ['pr-1234', 'pr-*'],
  ['web-7d9f8b6c5d-x2k4q', 'web-*'],
  ['etl-2026-03-01-load', 'etl-*-load'],
  ['s3-sync-28841920', 's3-sync-*'],
  ['sh.helm.release.v1.web.v12', 'sh.helm.release.v1.web.*'],
  ['nightly-backup', 'nightly-backup'],
])('the stem of %s is %s', (name, stem) => {
  expect(stemOf({ kind: 'Pod', name })).toBe(`Pod/${stem}`);
});

test('objects with no workload are ranked by the stem of their name, and all by their kind', () => {
  const tally = new Tally();
  const add = (kind: string, name: string, workload?: string) =>
    tally.add({ name: 'prod' }, { kind, name, workload, namespace: 'shop', reason: 'Ended' }, undefined);
  add('Job', 'reindex-1');
  add('Job', 'reindex-2');
  add('Job', 'report-1', 'CronJob/report');
  add('Pod', 'debug-x7k2p');

  expect(tally.rankedBy('workload').rows).toEqual([
    { key: 'Job/reindex-*', count: 2 },
    { key: 'CronJob/report', count: 1 },
    { key: 'Pod/debug-*', count: 1 },
  ]);
  expect(tally.rankedBy('kind').rows).toEqual([
    { key: 'Job', count: 3 },
    { key: 'Pod', count: 1 },
  ]);
});
