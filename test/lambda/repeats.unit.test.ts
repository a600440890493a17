import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { noTotals } from '../../lib/contract/report.ts';
import { newStamp } from '../../lib/fleet/start.ts';
import { withAllInvocations } from '../../lib/lambda/repeats.ts';
import { describeStatus } from '../../lib/render/summary.ts';
import { Archive } from '../../lib/store/archive.ts';
import { FolderStore } from '../../lib/store/folder.ts';
import { Manifest } from '../../lib/store/manifest.ts';

test('a worker that is invoked again in a freeze is reported with what it deleted before', async () => {
  const store = new FolderStore(mkdtempSync(join(tmpdir(), 'kubesweep-')));
  onTestFinished(() => rmSync(store.location, { recursive: true }));
  const run = newStamp();
  const pod = { policy: 'pods', kind: 'Pod', namespace: 'shop', name: 'dead', uid: 'uid-1', action: 'delete' };
  const record = await new Archive(store, run.runId, { name: 'prod' }).save([
    { ...pod, reason: 'Evicted', message: 'long ago', manifest: new Manifest('{}', true) },
  ]);
  await record(new Map([['uid-1', { outcome: 'applied' }]]));
  const frozen = { by: '18:00-08:00 (UTC)' };
  const nothing = { totals: noTotals(), kept: {}, errors: [], warnings: [], actions: [] };
  const second = {
    report: { name: 'prod', mode: 'plan', status: 'ok', frozen, ...nothing },
    findings: {},
    changes: {},
  };

  const [{ report, findings }] = await withAllInvocations(store, run, [second]);

  expect(report).toMatchObject({ mode: 'apply', frozen, actions: [{ name: 'dead', outcome: 'applied' }] });
  expect(findings.counts).toMatchObject({ mode: 'apply', frozen, totals: { applied: 1 } });
  expect(describeStatus({ status: 'ok', totals: report.totals, clusters: [report] })).toBe('Done.');
});
