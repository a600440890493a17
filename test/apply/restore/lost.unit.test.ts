import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { findLost } from '../../../lib/apply/restore/lost.ts';
import { Archive } from '../../../lib/store/archive.ts';
import { FolderStore } from '../../../lib/store/folder.ts';
import { readHistory } from '../../../lib/store/history.ts';
import { Manifest } from '../../../lib/store/manifest.ts';

test('an object that two invocations of a worker saved comes back as the later one saved it', async () => {
  const store = new FolderStore(mkdtempSync(join(tmpdir(), 'kubesweep-')));
  onTestFinished(() => {
    vi.useRealTimers();
    rmSync(store.location, { recursive: true });
  });
  const metadata = { namespace: 'shop', name: 'flags', uid: 'uid-1' };
  const why = { policy: 'expiry', action: 'delete', reason: 'Expired', message: 'it ran out', undo: 'full' };
  const save = (time, data) => {
    vi.useFakeTimers({ toFake: ['Date'], now: new Date(time) });
    const manifest = new Manifest(JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data }));
    return new Archive(store, 'run', { name: 'prod' }).save([{ ...why, ...metadata, kind: 'ConfigMap', manifest }]);
  };
  await save('2030-03-01T12:00:00Z', { colour: 'old' });
  const record = await save('2030-03-01T12:15:00Z', { colour: 'new' });
  await record(new Map([['uid-1', { outcome: 'applied' }]]));

  const { removals } = await readHistory(store, { since: 0, runId: 'run', withManifests: true });

  expect(await findLost(store, removals)).toMatchObject([{ saved: { whole: { data: { colour: 'new' } } } }]);
});
